// Package chat is a client for OpenAI-compatible chat completions, and for the
// Responses API.
//
// Its job is to keep an endpoint's failures apart from a model's mistakes: it
// retries what may pass, and reports the rest as an adapter.ProviderError. It has
// no default endpoint and reads no environment.
package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-cleanhttp"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/schema"
)

const (
	maxResponse   = 8 << 20 // bytes
	maxErrorText  = 500     // bytes
	maxBackoff    = 30 * time.Second
	maxRetryAfter = 5 * time.Minute
	// minOutput is how far the tokens of a reply give way before the prompt has to.
	minOutput = 1024
)

// ErrOverflow is wrapped by the error for a conversation too long for the model.
var ErrOverflow = errors.New("the prompt overflows the model's context")

// Config sets up a Client.
type Config struct {
	// Endpoint is a full .../chat/completions or .../responses URL, or a base URL.
	Endpoint, Model, APIKey string
	// Params go into each request's body. Nothing else optional does.
	Params map[string]any
	// Retries follow a first attempt. The first waits Wait (1 s if zero), and each
	// one after twice as long, unless the server says how long.
	Retries int
	Wait    time.Duration
	// Timeout bounds one attempt; zero does not.
	Timeout time.Duration
}

// An api is one way to put a conversation to an endpoint.
type api interface {
	// path follows the base URL.
	path() string
	// fill adds the conversation to a body that holds the parameters.
	fill(body map[string]any, r Request)
	// reply reads the body of a 200. turn makes up the ids that a server leaves out.
	reply(body []byte, turn int) (Reply, *failure)
}

// A Client is safe for concurrent use.
type Client struct {
	config   Config
	base     *url.URL
	http     *http.Client
	answered atomic.Bool // whether the endpoint ever did

	// These follow what the endpoint has refused.
	mu      sync.Mutex
	api     api
	params  map[string]any
	refused []string
}

// New checks the configuration, and sends nothing.
func New(config Config) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(config.Endpoint))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		// The address is not repeated, since it may hold a secret.
		return nil, errors.New("the model's endpoint is not a URL (want the form https://HOST/v1)")
	}
	u.Path = cmp.Or(strings.TrimRight(u.Path, "/"), "/v1")
	config.APIKey, config.Wait = strings.TrimSpace(config.APIKey), cmp.Or(config.Wait, time.Second)
	c := &Client{config: config, base: u, http: cleanhttp.DefaultPooledClient(), api: completions{}, params: map[string]any{}}
	maps.Copy(c.params, config.Params)
	if strings.HasSuffix(u.Path, responses{}.path()) {
		c.api, c.params = responses{}, responsesParams(c.params)
	}
	u.Path = strings.TrimSuffix(u.Path, c.api.path())
	c.http.Timeout = config.Timeout
	// A redirect would turn the POST into a GET, or take the prompt elsewhere.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// A Request is a conversation for the model to continue.
type Request struct {
	Messages []Message
	Tools    []Tool
	// OnUsage, if set, gets the tokens of each response that counts them, even of
	// one that is then retried.
	OnUsage func(schema.Usage)
}

// Complete returns the model's next turn. Its error is ctx's, or wraps ErrOverflow,
// an *adapter.ProviderError or both. It never holds the key.
func (c *Client) Complete(ctx context.Context, r Request) (Reply, error) {
	for halvings := 0; ; {
		c.mu.Lock()
		via, body, refused := c.api, maps.Clone(c.params), slices.Clone(c.refused)
		c.mu.Unlock()
		output := limitOutput(body, halvings)
		body["model"] = c.config.Model
		via.fill(body, r)
		reply, f := c.post(ctx, via, body, r)
		switch {
		case f == nil:
			reply.Refused = refused
			// llama.cpp calls a response completed even if it ran into the limit.
			if via == (responses{}) && output > 0 && reply.outputTokens >= int64(output) {
				reply.Cut = true
			}
			if halvings > 0 {
				reply.LoweredOutput = output
			}
			return reply, nil
		case ctx.Err() != nil:
			return Reply{}, ctx.Err()
		case f.remedy == correctModel:
			return Reply{Message: Message{Role: "assistant"}, Garbled: c.printable(f.message)}, nil
		case (f.remedy == shorten || f.remedy == shortenForLimit) && output > minOutput:
			halvings++
		case f.remedy == shorten:
			return Reply{}, fmt.Errorf("%w: %s", ErrOverflow, c.printable(f.message))
		case f.remedy == shortenForLimit:
			return Reply{}, fmt.Errorf("%w or its rate limit: %w", ErrOverflow, c.providerError(f))
		case f.remedy != rephrase || !c.adapt(via, body, f.message):
			return Reply{}, c.providerError(f)
		}
	}
}

func (c *Client) providerError(f *failure) error {
	return &adapter.ProviderError{Message: c.base.Host + ": " + c.printable(f.message), Fatal: f.remedy == giveUpRun}
}

// post sends one body, with retries.
func (c *Client) post(ctx context.Context, via api, body map[string]any, r Request) (Reply, *failure) {
	data, err := json.Marshal(body)
	if err != nil {
		return Reply{}, &failure{giveUpRun, err.Error()}
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(via.path()).String(), data)
	if err != nil {
		return Reply{}, &failure{giveUpRun, err.Error()}
	}
	request.Header.Set("Content-Type", "application/json")
	if c.config.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+c.config.APIKey)
	}
	var (
		reply    Reply
		last     *failure
		attempts int
		wait     time.Duration
		sent     time.Time
	)
	client := retryablehttp.Client{
		HTTPClient: c.http, RetryMax: c.config.Retries,
		RequestLogHook: func(retryablehttp.Logger, *http.Request, int) { sent = time.Now() },
		Backoff:        func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return wait },
		// The body decides too, so each response is read here.
		CheckRetry: func(ctx context.Context, response *http.Response, err error) (bool, error) {
			attempts++
			if err != nil {
				last = c.unreachable(ctx, err, attempts > c.config.Retries)
			} else {
				reply, last = c.read(via, response, r)
			}
			if last == nil || last.remedy != retry {
				return false, nil
			}
			wait = retryablehttp.DefaultBackoff(c.config.Wait, maxBackoff, attempts-1, response)
			// To wait past the trial's limit would count the provider's failure as the
			// model's. The next attempt may well take as long as this one.
			if deadline, ok := ctx.Deadline(); wait > maxRetryAfter || ok && time.Until(deadline) < wait+wait/4+time.Since(sent) {
				last.message += fmt.Sprintf(" (no time to wait %s and try again)", wait.Round(time.Second))
				return false, nil
			}
			wait += rand.N(wait/4 + 1) // so that parallel trials do not return at once
			announceRetry(ctx, attempts, response, wait)
			return true, nil
		},
	}
	if response, err := client.Do(request); err == nil {
		response.Body.Close()
	}
	if last != nil && attempts > 1 {
		last.message = fmt.Sprintf("after %d attempts: %s", attempts, last.message)
	}
	return reply, last
}

// unreachable judges a request that got no response. An address that has never
// taken a connection is a mistake in the settings, and stops the run.
func (c *Client) unreachable(ctx context.Context, err error, lastAttempt bool) *failure {
	f := &failure{retry, cmp.Or(errors.Unwrap(err), err).Error()} // the outer error repeats the URL
	var op *net.OpError
	if again, _ := retryablehttp.DefaultRetryPolicy(ctx, nil, err); !again || lastAttempt && !c.answered.Load() && errors.As(err, &op) && op.Op == "dial" {
		f.remedy = giveUpRun
	}
	return f
}

func (c *Client) read(via api, response *http.Response, r Request) (Reply, *failure) {
	c.answered.Store(true)
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse+1))
	switch {
	case err != nil:
		return Reply{}, &failure{retry, "reading the response: " + err.Error()}
	case len(body) > maxResponse:
		return Reply{}, &failure{giveUpCall, fmt.Sprintf("the response is larger than the limit of %d bytes", maxResponse)}
	case response.StatusCode != http.StatusOK:
		return Reply{}, classify(response.StatusCode, body)
	}
	usage, isOllama := readUsage(body)
	if usage != nil && r.OnUsage != nil {
		r.OnUsage(*usage)
	}
	reply, f := via.reply(body, len(r.Messages))
	if usage != nil {
		reply.Prompt = measure(r.Messages, usage.InputTokens, isOllama)
		reply.outputTokens = usage.OutputTokens
	}
	return reply, f
}

// printable removes the secrets that a server may echo, and only then cuts.
func (c *Client) printable(message string) string {
	password, _ := c.base.User.Password()
	for _, secret := range []string{c.config.APIKey, password, c.base.RawQuery} {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "[secret]")
		}
	}
	return strings.ToValidUTF8(message[:min(len(message), maxErrorText)], "")
}
