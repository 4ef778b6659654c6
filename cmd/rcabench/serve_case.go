package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/replay"
	"github.com/rcabench/rcabench/internal/replay/stack"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/noise"
	"github.com/rcabench/rcabench/schema"
)

// serveCase replays one case of a dataset at an address until ctx ends. The URLs
// go to stdout as lines for a shell or a .env file.
func serveCase(ctx context.Context, dir, id, address string, c schema.Condition, names *stack.Stack, stdout, stderr io.Writer) error {
	data, err := dataset.Open(dir)
	if err != nil {
		return err
	}
	entry, err := findCase(data.Cases, func(e dataset.Entry) string { return e.ID }, id)
	if err != nil {
		return err
	}
	b, err := data.Bundle(entry.ID)
	if err != nil {
		return err
	}
	if c != (schema.Condition{}) {
		if data.Info.Frozen != (schema.Condition{}) {
			return fmt.Errorf("%s was generated with noise, and takes no more", dir)
		}
		b = noise.Apply(b, entry.Digest, c)
	}
	endpoint, err := replay.Listen(address)
	if err != nil {
		return err
	}
	defer endpoint.Close()
	endpoint.Stack = names
	b, _ = replay.EndAt(b, time.Now())
	defer endpoint.Open(b, nil)()

	fmt.Fprintf(stderr, "Page: %s\nThe incident runs from %s to %s. Stop with Ctrl-C.\n",
		text.Line(b.Page.Name+" "+b.Page.Node), b.Incident.Start.UTC().Format(time.RFC3339), b.Incident.End.UTC().Format(time.RFC3339))
	fmt.Fprintln(stdout, strings.Join(endpoint.Env(), "\n"))
	<-ctx.Done()
	return nil
}
