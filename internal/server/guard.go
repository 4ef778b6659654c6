package server

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/server/console"
	"github.com/rcabench/rcabench/internal/text"
)

const (
	// maxBody is four times the longest action.
	maxBody = 64 << 10
	policy  = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// A guard stands before every route.
type guard struct {
	routes   *http.ServeMux
	token    string
	hosts    []string
	loopback bool
	// A browser that has shown the token holds this cookie instead. Browsers share
	// cookies between ports, so its name differs from server to server.
	cookie http.Cookie
}

func newGuard(routes *http.ServeMux, token string, hosts []string, loopback bool) *guard {
	g := &guard{routes: routes, token: token, hosts: []string{"localhost"}, loopback: loopback,
		cookie: http.Cookie{Name: "rcabench-" + rand.Text()[:6], Value: rand.Text(), Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode}}
	for _, h := range hosts {
		if h != "" {
			g.hosts = append(g.hosts, hostname(h))
		}
	}
	if token != "" {
		routes.HandleFunc("POST /login", g.login)
	}
	return g
}

func hostname(hostPort string) string {
	return strings.ToLower((&url.URL{Host: hostPort}).Hostname())
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
		"Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
	} {
		w.Header().Set(name, value)
	}
	_, pattern := g.routes.Handler(r)
	limit := int64(maxBody)
	if pattern == "POST /env/step" {
		limit = maxReply
	}
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	public := slices.Contains([]string{"GET /health", "GET /static/", "POST /login"}, pattern)
	switch {
	case !g.knowsHost(r.Host):
		fail(http.StatusForbidden, "foreign_host", "this server does not answer to the name %q: use its address, or start it with --allow-host", text.Clip(r.Host, 100)).write(w)
	case isForeign(r, pattern):
		fail(http.StatusForbidden, "foreign_origin", "the pages of other sites may not use this server").write(w)
	case !public && !g.admits(r) && wantsPage(r):
		loginPage(r.URL.RequestURI(), false).ServeHTTP(w, r)
	case !public && !g.admits(r):
		w.Header().Set("WWW-Authenticate", "Bearer")
		fail(http.StatusUnauthorized, "unauthorized", "send the header Authorization: Bearer TOKEN, with the server's %s", TokenVariable).write(w)
	case r.ContentLength > limit:
		tooLarge(limit).write(w)
	case pattern == "":
		g.refuseRoute(w, r)
	default:
		g.routes.ServeHTTP(w, r)
	}
}

// knowsHost refuses a page that has pointed its own name at this machine. An IP
// address cannot be pointed elsewhere.
func (g *guard) knowsHost(hostPort string) bool {
	name := hostname(hostPort)
	ip := net.ParseIP(name)
	return slices.Contains(g.hosts, name) || ip.IsLoopback() || ip != nil && !g.loopback
}

// isForeign reports a request that another site made a browser send. Some routes of
// triage act on a GET, which carries no Origin, so such a site may only link to pages.
func isForeign(r *http.Request, pattern string) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		u, err := url.Parse(origin)
		return err != nil || !strings.EqualFold(u.Host, r.Host)
	}
	site := r.Header.Get("Sec-Fetch-Site")
	isLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" && pattern != "GET /reset" && pattern != "GET /baseline"
	return (site == "cross-site" || site == "same-site") && !isLink
}

func wantsPage(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func (g *guard) admits(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if g.token == "" || strings.EqualFold(scheme, "Bearer") && same(token, g.token) {
		return true
	}
	// OpenEnv's client sends no header of the user's, but its URL can hold a password.
	if _, password, sent := r.BasicAuth(); sent && r.URL.Path == "/ws" {
		return same(password, g.token)
	}
	cookie, err := r.Cookie(g.cookie.Name)
	return err == nil && same(cookie.Value, g.cookie.Value)
}

func loginPage(next string, wrong bool) console.Page {
	return console.Page{Template: "login", Title: "Sign in", Status: http.StatusUnauthorized, Bare: true, Data: map[string]any{"Next": next, "Wrong": wrong}}
}

func (g *guard) login(w http.ResponseWriter, r *http.Request) {
	if !same(strings.TrimSpace(r.PostFormValue("token")), g.token) {
		loginPage(r.PostFormValue("next"), true).ServeHTTP(w, r)
		return
	}
	// Only the path and the query are kept, so that it leads nowhere else.
	next := url.URL{Path: "/"}
	if asked, err := url.Parse(r.PostFormValue("next")); err == nil {
		next.Path, next.RawQuery = "/"+strings.TrimLeft(asked.Path, "/"), asked.RawQuery
	}
	http.SetCookie(w, &g.cookie)
	http.Redirect(w, r, next.String(), http.StatusSeeOther)
}

func (g *guard) refuseRoute(w http.ResponseWriter, r *http.Request) {
	path := text.Clip(r.URL.Path, 100)
	e := fail(http.StatusNotFound, "not_found", "there is nothing at %s: /docs lists the routes", path)
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if _, pattern := g.routes.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "" {
			w.Header().Add("Allow", method)
			e = fail(http.StatusMethodNotAllowed, "method_not_allowed", "%s takes %s", path, method)
		}
	}
	if wantsPage(r) {
		console.Failure(e.status, e.Message).ServeHTTP(w, r)
	} else {
		e.write(w)
	}
}
