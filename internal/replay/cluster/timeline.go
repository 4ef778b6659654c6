package cluster

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/rcabench/rcabench/schema"
)

// A Timeline is the states of one of the bundle's objects. A nil one has none.
type Timeline struct {
	Kind, Namespace, Name, Node string
	// Rows are in order of time.
	Rows   []schema.Object
	fields []map[string]string
}

func (c *Cluster) indexObjects() {
	c.objects = map[[2]string]*Timeline{}
	for _, o := range slices.SortedStableFunc(slices.Values(c.bundle.Objects), func(a, b schema.Object) int { return cmp.Compare(a.Time, b.Time) }) {
		key := [2]string{o.Kind, o.Name}
		t := c.objects[key]
		if t == nil {
			t = &Timeline{Kind: o.Kind, Namespace: cmp.Or(o.Namespace, defaultNamespace), Name: o.Name, Node: o.Node}
			c.objects[key] = t
			if slices.Contains([]string{Autoscaler, Job, NetworkPolicy}, o.Kind) {
				c.Others = append(c.Others, t)
			}
		}
		t.Rows, t.fields = append(t.Rows, o), append(t.fields, o.Fields.Map())
	}
}

// timelines returns a node's objects of a kind, oldest first.
func (c *Cluster) timelines(kind, node string) []*Timeline {
	var found []*Timeline
	for _, t := range c.objects {
		if t.Kind == kind && t.Node == node {
			found = append(found, t)
		}
	}
	slices.SortFunc(found, func(a, b *Timeline) int {
		return cmp.Or(cmp.Compare(a.Rows[0].Time, b.Rows[0].Time), cmp.Compare(a.Name, b.Name))
	})
	return found
}

// Created returns when an object was made.
func (c *Cluster) Created(t *Timeline) schema.Time {
	if t == nil || t.Rows[0].Time <= c.Began {
		return c.Built
	}
	return t.Rows[0].Time
}

// At returns the fields that held at a time, or nil.
func (t *Timeline) At(at schema.Time) map[string]string {
	if t == nil {
		return nil
	}
	for i, row := range slices.Backward(t.Rows) {
		if row.Time <= at && (row.End == 0 || at < row.End) {
			return t.fields[i]
		}
	}
	return nil
}

// Exists reports whether the object had been made, and not yet removed, at a time.
func (t *Timeline) Exists(at schema.Time) bool {
	last := t.Rows[len(t.Rows)-1]
	return t.Rows[0].Time <= at && (last.End == 0 || at < last.End)
}

// Number returns a field at a time, with true as 1 and false as 0, or NaN.
func (t *Timeline) Number(field string, at schema.Time) float64 { return number(t.At(at)[field]) }

func number(text string) float64 {
	switch text {
	case "true":
		return 1
	case "false":
		return 0
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return v
}

// The states of a job.
const (
	JobActive    = "active"
	JobSucceeded = "succeeded"
	JobFailed    = "failed"
)

// JobState returns the state that a job's fields give.
func JobState(fields map[string]string) string {
	switch strings.ToLower(fields["status"]) {
	case "complete", "completed", "succeeded":
		return JobSucceeded
	case "failed":
		return JobFailed
	}
	return JobActive
}

// Latest returns the last value of a series at or before a time, and when it was
// measured. It is NaN if there is none.
func Latest(s *schema.Series, at schema.Time) (float64, schema.Time) {
	if s == nil {
		return math.NaN(), 0
	}
	i, _ := slices.BinarySearch(s.Times, at+1)
	if i == 0 {
		return math.NaN(), 0
	}
	return s.Values[i-1], s.Times[i-1]
}

// known returns the first of the values that is not NaN.
func known(values ...float64) float64 {
	for _, v := range values {
		if !math.IsNaN(v) {
			return v
		}
	}
	return math.NaN()
}

// UID returns an object's id, which depends only on its kind and name.
func UID(kind, name string) string {
	b := xxh3.HashString128(kind + "/" + name).Bytes()
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
