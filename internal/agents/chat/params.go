package chat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// outputLimits are the names under which the APIs bound a reply's tokens.
var outputLimits = []string{"max_tokens", "max_completion_tokens", "max_output_tokens"}

// limitOutput halves the body's bound on a reply so many times, down to minOutput.
// It returns the bound, or 0 if there is none.
func limitOutput(body map[string]any, halvings int) int {
	for _, name := range outputLimits {
		set, err := strconv.ParseFloat(fmt.Sprint(body[name]), 64)
		if err != nil {
			continue
		}
		limit := int(set)
		if halvings > 0 {
			limit = max(limit>>halvings, minOutput)
			body[name] = limit
		}
		return limit
	}
	return 0
}

// adapt changes the API or the parameters after a refusal of what was sent, and
// reports whether another try is worthwhile.
func (c *Client) adapt(via api, sent map[string]any, refusal string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case via != c.api: // another trial has seen to it
		return true
	case via == completions{} && wantsResponses.MatchString(refusal):
		c.api, c.params = responses{}, responsesParams(c.params)
		return true
	case sent["include"] != nil && strings.Contains(strings.ToLower(refusal), "encrypted"):
		delete(c.params, "include") // The model does not reason.
		return true
	}
	for _, name := range slices.Concat(outputLimits, []string{"temperature", "top_p", "seed"}) {
		if _, was := sent[name]; !was || !strings.Contains(refusal, name) {
			continue
		}
		value, still := c.params[name]
		if !still { // another trial has seen to it
			return true
		}
		delete(c.params, name)
		if name == "max_tokens" && strings.Contains(refusal, "max_completion_tokens") {
			c.params["max_completion_tokens"] = value
		} else {
			c.refused = append(c.refused, name)
		}
		return true
	}
	return false
}
