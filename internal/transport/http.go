package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/rcabench/rcabench/adapter"
	"github.com/rcabench/rcabench/schema"
)

// An httpAgent posts each message of the harness. The response holds what the
// agent sends until the turn passes back.
type httpAgent struct {
	spec   Spec
	info   Info
	client http.Client

	// The response being read; nil before a conversation's first message.
	body    io.ReadCloser
	limited *io.LimitedReader
	decoder *json.Decoder
}

func openHTTP(ctx context.Context, spec Spec) (Agent, error) {
	a := &httpAgent{spec: spec, client: http.Client{
		// A kept connection that the server closes as it is reused would fail a trial,
		// and a POST cannot be repeated safely.
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	defer a.Close()
	info, err := shakeHands(ctx, a, spec)
	a.info.Observation = info.Observation // Its files are on another machine.
	return a, err
}

func (a *httpAgent) Info() Info                    { return a.info }
func (a *httpAgent) Prepare(context.Context) error { return nil }
func (a *httpAgent) Stderr() string                { return "" }

func (a *httpAgent) Play(ctx context.Context, task Task) (schema.Diagnosis, error) {
	defer a.Close()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	c := newConversation(a, task)
	answer, err := c.run(ctx, a.spec)
	if err == nil {
		// The response usually ends here. Reading one that does not ends with its request.
		timer := time.AfterFunc(patientWait, hangUp)
		defer timer.Stop()
		c.hearOut(ctx, patientWait)
	}
	return answer, err
}

func (a *httpAgent) Close() error {
	if a.body != nil {
		a.body.Close()
		a.body = nil
	}
	return nil
}

func (a *httpAgent) send(ctx context.Context, message []byte) error {
	first := a.body == nil
	_ = a.Close()
	resp, err := a.post(ctx, message) //nolint:bodyclose // Close does.
	if err != nil {
		// The URL can hold a secret, so only the cause is shown.
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err
		}
		if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" && first {
			return &StartError{Err: fmt.Errorf("cannot reach the agent: %w", err)}
		}
		return fmt.Errorf("posting to the agent: %w", err)
	}
	a.body, a.limited = resp.Body, &io.LimitedReader{R: resp.Body}
	a.decoder = json.NewDecoder(a.limited)
	if resp.StatusCode == http.StatusOK {
		return nil
	}

	detail, _ := io.ReadAll(io.LimitReader(resp.Body, maxError+1))
	err = fmt.Errorf("the agent's server answered %s: %s", resp.Status, strings.TrimSpace(head(string(detail), maxError)))
	switch resp.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return &StartError{Err: fmt.Errorf("%w (a bearer token goes in $RCABENCH_AGENT_TOKEN)", err)}
	case http.StatusTooManyRequests:
		return &adapter.ProviderError{Message: err.Error()}
	}
	return err
}

func (a *httpAgent) post(ctx context.Context, message []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.spec.Adapter, bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if token := os.Getenv("RCABENCH_AGENT_TOKEN"); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return a.client.Do(req)
}

// receive reads JSON values rather than lines, since web frameworks may indent.
func (a *httpAgent) receive(context.Context) ([]byte, error) {
	a.limited.N = maxMessage
	var message json.RawMessage
	err := a.decoder.Decode(&message)
	switch {
	case err == nil:
		return message, nil
	case a.limited.N == 0:
		return nil, errLongMessage
	case errors.Is(err, io.EOF):
		return nil, errors.New("the agent's response ended without a supplement, a diagnosis or an error")
	}
	rest, _ := io.ReadAll(io.LimitReader(a.decoder.Buffered(), maxError))
	return nil, fmt.Errorf("reading the agent's response %q: %w", strings.TrimSpace(head(string(rest), 200)), err)
}
