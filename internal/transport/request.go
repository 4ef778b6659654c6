package transport

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/rcabench/rcabench/internal/query"
	"github.com/rcabench/rcabench/schema"
)

// maxRequest bounds the queries of one supplement, as JSON.
const maxRequest = 64 << 10

// Ask spends a round on queries as text, which are read as any agent's are.
func (b *Budget) Ask(ctx context.Context, written ...string) (schema.Reply, error) {
	data, _ := json.Marshal(written)
	return b.spend(ctx, readRequest(data))
}

// readRequest reads a supplement as agents write it: a query, short text, or a
// list of either. An item that cannot be read is one bad query, which spoils
// neither the others nor the trial.
func readRequest(data json.RawMessage) []ask {
	if len(data) > maxRequest {
		return []ask{{written: string(data), err: fmt.Errorf("the request is past the limit of %d bytes", maxRequest)}}
	}
	var asks []ask
	for _, item := range items(data) {
		var written string
		if json.Unmarshal(item, &written) != nil {
			written = string(item)
		}
		queries, err := query.Parse(written)
		if err != nil {
			asks = append(asks, ask{written: written, err: err})
		}
		for _, q := range queries {
			asks = append(asks, ask{query: q})
		}
	}
	return asks
}
