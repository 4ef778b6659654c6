// Package chat is a client for OpenAI-compatible chat completions.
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
)

// ErrOverflow is wrapped by the error for a conversation too long for the model.
var ErrOverflow = errors.New("the prompt overflows the model's context")

// Config sets up a Client.
type Config struct {
	// Endpoint is a full .../chat/completions URL or a base URL.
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

// A Client is safe for concurrent use.
type Client struct {
	config   Config
	url      *url.URL
	http     *http.Client
	answered atomic.Bool // whether the endpoint ever did

	mu      sync.Mutex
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
	if u.Path = cmp.Or(strings.TrimRight(u.Path, "/"), "/v1"); !strings.HasSuffix(u.Path, "/chat/completions") {
		u.Path += "/chat/completions"
	}
	config.APIKey, config.Wait = strings.TrimSpace(config.APIKey), cmp.Or(config.Wait, time.Second)
	c := &Client{config: config, url: u, http: cleanhttp.DefaultPooledClient(), params: map[string]any{}}
	maps.Copy(c.params, config.Params)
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

// Complete returns the model's next turn. Its error is ctx's, wraps ErrOverflow,
// or is an *adapter.ProviderError. It never holds the key.
func (c *Client) Complete(ctx context.Context, r Request) (Reply, error) {
	for {
		c.mu.Lock()
		body, refused := maps.Clone(c.params), slices.Clone(c.refused)
		c.mu.Unlock()
		body["model"], body["messages"] = c.config.Model, r.Messages
		var tools []any
		for _, tool := range r.Tools {
			tools = append(tools, map[string]any{"type": "function", "function": tool})
			body["tools"] = tools
		}
		reply, f := c.post(ctx, body, r)
		switch {
		case f == nil:
			reply.Refused = refused
			return reply, nil
		case ctx.Err() != nil:
			return Reply{}, ctx.Err()
		case f.remedy == shorten:
			return Reply{}, fmt.Errorf("%w: %s", ErrOverflow, c.printable(f.message))
		case f.remedy != rephrase || !c.adapt(body, f.message):
			return Reply{}, &adapter.ProviderError{Message: c.url.Host + ": " + c.printable(f.message), Fatal: f.remedy == giveUpRun}
		}
	}
}

// post sends one body, with retries.
func (c *Client) post(ctx context.Context, body map[string]any, r Request) (Reply, *failure) {
	data, err := json.Marshal(body)
	if err != nil {
		return Reply{}, &failure{giveUpRun, err.Error()}
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), data)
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
				reply, last = c.read(response, r)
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

func (c *Client) read(response *http.Response, r Request) (Reply, *failure) {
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
	var parsed struct {
		Choices []choice
		Usage   struct {
			Input  *int64 `json:"prompt_tokens"`
			Output int64  `json:"completion_tokens"`
		}
	}
	err = json.Unmarshal(body, &parsed)
	if u := parsed.Usage; u.Input != nil && r.OnUsage != nil {
		r.OnUsage(schema.Usage{InputTokens: *u.Input, OutputTokens: u.Output})
	}
	if err != nil || len(parsed.Choices) == 0 {
		return Reply{}, classify(http.StatusOK, body)
	}
	first := parsed.Choices[0]
	switch {
	case present(first.Error) != nil:
		return Reply{}, classify(http.StatusOK, fmt.Appendf(nil, `{"error": %s}`, first.Error))
	case first.Message == nil || first.FinishReason == "error":
		return Reply{}, &failure{retry, "HTTP 200: the choice has no finished message"}
	case first.FinishReason == "content_filter":
		return Reply{}, &failure{giveUpCall, "HTTP 200: the provider's content filter withheld the reply"}
	}
	return first.reply(len(r.Messages)), nil
}

// printable removes the secrets that a server may echo, and only then cuts.
func (c *Client) printable(message string) string {
	password, _ := c.url.User.Password()
	for _, secret := range []string{c.config.APIKey, password, c.url.RawQuery} {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "[secret]")
		}
	}
	return strings.ToValidUTF8(message[:min(len(message), maxErrorText)], "")
}
