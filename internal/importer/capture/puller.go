package capture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/internal/version"
	"github.com/rcabench/rcabench/schema"
)

const (
	retries        = 5
	firstWait      = 500 * time.Millisecond
	longestWait    = 2 * time.Minute
	requestTimeout = 3 * time.Minute
	progressSteps  = 100
	// longestSlice is well within what servers allow one query to span.
	longestSlice = time.Hour
)

var (
	// errTooMuch marks a request that may succeed if it asks for less.
	errTooMuch  = errors.New("too much for one request")
	errNotFound = errors.New("not found")

	// overLimit is how servers say so, each with a status of its own.
	overLimit = regexp.MustCompile(`(?i)limit|too (many|large|long|big)|exceed|exhausted|more than|larger than|` +
		`time(d )?out|deadline`)
	jsonOptions = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
)

// A puller reads one source.
type puller struct {
	ctx  context.Context
	name string
	Source
	Job

	base   *url.URL
	client *retryablehttp.Client
	header http.Header

	// mu guards what follows, and the sink.
	mu      sync.Mutex
	traffic Traffic
	display Display
	shown   int
}

func (p *puller) setting(name string) string {
	return strings.TrimSpace(os.Getenv(variable(p.name, name)))
}

func (p *puller) connect() {
	p.base, _ = baseURL(p.name, p.Source) // Pull has checked it.
	request := http.Request{Header: http.Header{}}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "rcabench/"+version.Tool)
	if token := p.setting("TOKEN"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	} else if user := p.setting("USERNAME"); user != "" {
		request.SetBasicAuth(user, p.setting("PASSWORD"))
	}
	if p.Tenant != "" {
		request.Header.Set("X-Scope-OrgID", p.Tenant)
	}
	p.header = request.Header

	p.client = retryablehttp.NewClient()
	p.client.Logger, p.client.ErrorHandler = nil, retryablehttp.PassthroughErrorHandler
	p.client.RetryMax, p.client.RetryWaitMin, p.client.Backoff = retries, firstWait, p.backOff
	p.client.CheckRetry = isWorthRetrying
	p.client.HTTPClient.Timeout = requestTimeout
	// A redirect leads to a login page, or takes the credentials where nobody sent them.
	p.client.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
}

// isWorthRetrying does not repeat a request that was too heavy.
func isWorthRetrying(ctx context.Context, reply *http.Response, err error) (bool, error) {
	if err == nil && reply.StatusCode >= http.StatusInternalServerError {
		body, _ := io.ReadAll(io.LimitReader(reply.Body, 4096))
		reply.Body.Close()
		reply.Body = io.NopCloser(bytes.NewReader(body))
		if isTooHeavy(reply.StatusCode, body) {
			return false, nil
		}
	}
	if os.IsTimeout(err) {
		return false, nil
	}
	retry, _ := retryablehttp.DefaultRetryPolicy(ctx, reply, err)
	return retry, ctx.Err()
}

func isTooHeavy(status int, body []byte) bool {
	switch status {
	case http.StatusRequestEntityTooLarge, http.StatusGatewayTimeout:
		return true
	case http.StatusBadRequest, http.StatusUnprocessableEntity,
		http.StatusInternalServerError, http.StatusServiceUnavailable:
		return overLimit.Match(body)
	}
	return false
}

func (p *puller) backOff(least, most time.Duration, attempt int, reply *http.Response) time.Duration {
	wait := min(retryablehttp.DefaultBackoff(least, most, attempt, reply), longestWait)
	cause := "no reply"
	if reply != nil {
		cause = http.StatusText(reply.StatusCode)
	}
	p.display.Say(fmt.Sprintf("%s: %s; trying again in %s", p.name, cause, wait))
	return wait
}

// get returns a whole reply, and decodes it into v unless that is nil.
func (p *puller) get(path string, query url.Values, v any) ([]byte, error) {
	address := p.base.JoinPath(path)
	body, err := p.fetch(address.String() + "?" + query.Encode())
	switch {
	case err != nil:
	case !jsontext.Value(body).IsValid(jsonOptions):
		err = fmt.Errorf("the reply is not JSON, or is cut short (is this a %s?): %.80q", p.name, p.quote(body))
	case v != nil:
		err = json.Unmarshal(body, v, jsonOptions)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return body, nil
}

func (p *puller) fetch(address string) ([]byte, error) {
	request, err := retryablehttp.NewRequestWithContext(p.ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header = p.header.Clone()
	reply, err := p.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // Its own text repeats the whole query.
	}
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, int64(p.MaxReply)+1))
	p.count(int64(len(body)))
	switch status := reply.StatusCode; {
	case err != nil:
		return nil, fmt.Errorf("%w: the reply broke off: %w", errTooMuch, err)
	case status == http.StatusOK && len(body) > p.MaxReply:
		return nil, fmt.Errorf("%w: the reply is larger than the %d MiB that --memory allows", errTooMuch, p.MaxReply>>20)
	case status == http.StatusOK:
		return body, nil
	case status == http.StatusPartialContent:
		return nil, errors.New("the server has only a part of the answer (206)")
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return nil, fmt.Errorf("%s: %s (set %s, or %s and %s)", reply.Status, p.quote(body),
			variable(p.name, "TOKEN"), variable(p.name, "USERNAME"), variable(p.name, "PASSWORD"))
	case status == http.StatusNotFound:
		return nil, fmt.Errorf("%w: %s", errNotFound, p.quote(body))
	case status/100 == 3:
		target, _, _ := strings.Cut(reply.Header.Get("Location"), "?")
		return nil, fmt.Errorf("redirected to %s, which is not followed (mend the url, or set %s)",
			p.quote([]byte(target)), variable(p.name, "TOKEN"))
	case isTooHeavy(status, body):
		return nil, fmt.Errorf("%w: %s: %s", errTooMuch, reply.Status, p.quote(body))
	}
	return nil, fmt.Errorf("%s: %s", reply.Status, p.quote(body))
}

// quote returns the start of a server's text, less any credential that it repeats.
func (p *puller) quote(body []byte) string {
	said := string(body)
	_, sent, _ := strings.Cut(p.header.Get("Authorization"), " ")
	for _, secret := range []string{sent, p.setting("PASSWORD")} {
		if secret != "" {
			said = strings.ReplaceAll(said, secret, "[secret]")
		}
	}
	return text.Clip(strings.TrimSpace(said), 300)
}

func (p *puller) count(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traffic.Requests++
	p.traffic.Bytes += bytes
}

func (p *puller) feed(reply []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.Sink.Read(bytes.NewReader(reply))
}

// advance shows that a share of the work is done.
func (p *puller) advance(share float64) {
	if steps := int(share * progressSteps); steps > p.shown {
		p.display.Add(0, steps-p.shown)
		p.shown = steps
	}
}

// A part is the share of a source's work that one step takes, between 0 and 1.
type part struct{ from, to float64 }

var whole = part{0, 1}

// split returns the ith of n equal parts.
func (whole part) split(i, n int) part {
	return part{whole.at(float64(i) / float64(n)), whole.at(float64(i+1) / float64(n))}
}

func (whole part) at(share float64) float64 { return whole.from + (whole.to-whole.from)*share }

// inSlices calls fetch on slices that cover the windows, each a whole number of grains.
// It halves them while fetch says errTooMuch, and widens them again when all goes well.
func (p *puller) inSlices(windows []schema.Window, grain, longest time.Duration, work part, fetch func(schema.Window) error) error {
	const easyRun = 4
	unit, most := schema.Time(grain.Microseconds()), schema.Time(longest/grain)
	grains, easy := most, 0
	for i, w := range windows {
		start, end := w.Start/unit, w.End/unit+1
		for at := start; at < end; {
			size := min(grains, end-at)
			err := fetch(schema.Window{Start: at * unit, End: (at+size)*unit - 1})
			switch {
			case errors.Is(err, errTooMuch) && size > 1:
				grains, easy = (size+1)/2, 0
				continue
			case errors.Is(err, errTooMuch):
				return fmt.Errorf("even for %s at %s: %w (select less under match)", grain, at*unit, err)
			case err != nil:
				return err
			}
			at += size
			easy++
			if easy%easyRun == 0 {
				grains = min(2*grains, most)
			}
			p.advance(work.split(i, len(windows)).at(float64(at-start) / float64(end-start)))
		}
	}
	return nil
}

// errFull is the reply of a search that found as much as it was allowed to.
func errFull(limit int, what string) error {
	return fmt.Errorf("%w: there are %d %s or more", errTooMuch, limit, what)
}

func (p *puller) matches(usual string) []string {
	if len(p.Match) == 0 {
		return []string{usual}
	}
	return p.Match
}
