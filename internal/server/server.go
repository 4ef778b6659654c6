// Package server is `rcabench serve`: the HTTP interfaces of live episodes, their
// documentation, and the console.
//
// It trusts no web page but its own and, off loopback, no client without the
// token. What a client can make it hold is bounded. docs/server.md is the manual.
package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/rcabench/rcabench/internal/env"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/internal/server/console"
	"github.com/rcabench/rcabench/internal/server/session"
)

// The defaults of Options.
const (
	DefaultAddress     = "127.0.0.1:8000"
	DefaultMaxSessions = 500
	DefaultIdle        = 30 * time.Minute
)

// TokenVariable holds the token, which a command line would show to other users.
const TokenVariable = "RCABENCH_TOKEN"

const minToken = 16

// Options are the terms of a server.
type Options struct {
	Address string
	// Token, if set, is asked of every client.
	Token string
	// Hosts are further names under which the server may be reached.
	Hosts       []string
	MaxSessions int
	// Idle is how long a session may lie unused.
	Idle time.Duration
	// Cases are those of the training environments.
	Cases env.Options
	// Console is nil to serve the API alone, which shows no truth before an episode ends.
	Console *console.Options
}

// A Server listens from the moment it is made.
type Server struct {
	// URL is where a client on this machine reaches it.
	URL string

	listener net.Listener
	handler  http.Handler
	sessions *session.Store
	tasks    *episode.Library
	pool     *env.Pool
	idle     time.Duration
	// serving ends the WebSockets, which the HTTP server no longer knows of.
	serving context.Context
	// making holds a token for each case being simulated, to bound memory.
	making chan struct{}
	// wait returns once the agents that the console started have ended.
	wait func()
}

// Listen checks the options, and takes the address.
func Listen(o Options) (*Server, error) {
	host, _, err := net.SplitHostPort(o.Address)
	if err != nil {
		return nil, fmt.Errorf("bad address %q (want HOST:PORT, such as %s)", o.Address, DefaultAddress)
	}
	address, err := net.ResolveTCPAddr("tcp", o.Address)
	switch {
	case err != nil:
		return nil, fmt.Errorf("bad address %q: %w", o.Address, err)
	case !address.IP.IsLoopback() && o.Token == "":
		return nil, fmt.Errorf("other machines can reach %s, so it needs a token: set %s, or listen on %s", o.Address, TokenVariable, DefaultAddress)
	case o.Token != "" && len(o.Token) < minToken:
		return nil, fmt.Errorf("%s is short enough to guess (want at least %d characters)", TokenVariable, minToken)
	}
	s := &Server{wait: func() {}, idle: o.Idle, sessions: session.NewStore(o.MaxSessions, o.Idle), making: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
	if s.tasks, err = episode.NewLibrary(); err != nil {
		return nil, err
	}
	if s.pool, err = env.NewPool(o.Cases); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ws", s.serveOpenEnv)
	mux.Handle("GET /static/", console.Static())
	mux.Handle("GET /docs", docsPage(s.addAPI(mux, o.Token != ""), o.Console == nil))
	if o.Console == nil {
		mux.Handle("GET /{$}", http.RedirectHandler("/docs", http.StatusSeeOther))
	} else if s.wait, err = console.Register(mux, *o.Console, s.sessions, s.tasks); err != nil {
		return nil, err
	}
	s.handler = newGuard(mux, o.Token, append([]string{host}, o.Hosts...), address.IP.IsLoopback())
	if s.listener, err = net.Listen("tcp", address.String()); err != nil {
		return nil, fmt.Errorf("%w (choose another address with --listen; port 0 takes a free one)", err)
	}
	bound := *s.listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	s.URL = "http://" + bound.String()
	return s, nil
}

// Serve answers requests until ctx ends, and gives those in flight a moment to finish.
func (s *Server) Serve(ctx context.Context) error {
	defer s.wait()
	defer s.sessions.Close()
	defer s.pool.Close()
	s.serving = ctx
	server := &http.Server{
		Handler: s.handler, MaxHeaderBytes: maxBody,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 5 * time.Minute, IdleTimeout: 10 * time.Minute,
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(s.listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// open makes a case, unless the session that it is for would find no room.
func (s *Server) open(ctx context.Context, id string, makeCase func() (*episode.Case, error)) (*episode.Case, error) {
	if err := s.sessions.Room(id); err != nil {
		return nil, err
	}
	select {
	case s.making <- struct{}{}:
		defer func() { <-s.making }()
		return makeCase()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
