package env

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rcabench/rcabench/dataset"
	"github.com/rcabench/rcabench/internal/episode"
	"github.com/rcabench/rcabench/schema"
)

// One case of a dataset in testShare is for testing. Its digest decides, so a case
// keeps its split when the dataset grows.
const testShare = 5

// stored goes round the cases of a dataset.
type stored struct {
	data  *dataset.Dataset
	cases []dataset.Entry
}

func newStored(data *dataset.Dataset, s Selection, mode schema.Mode) (*stored, error) {
	if s.Suite != "" || len(s.Topologies)+len(s.HeldTopologies) > 0 {
		return nil, errors.New("this server has a dataset, which takes no suite, topology or hold_out_topology")
	}
	d := &stored{data: data}
	var kinds []string
	for _, entry := range data.Cases {
		truth, err := data.Truth(entry.ID)
		if err != nil {
			return nil, err
		}
		if truth == nil {
			return nil, fmt.Errorf("case %s has no truth, so it has no reward", entry.ID)
		}
		if mode == schema.Remediate && truth.Recipe == nil {
			return nil, fmt.Errorf("case %s was not simulated, so it cannot be remediated", entry.ID)
		}
		for _, cause := range truth.RootCauses {
			kinds = append(kinds, cause.Kind)
		}
		if s.selects(truth) && s.inSplit(entry, truth) {
			d.cases = append(d.cases, entry)
		}
	}
	slices.Sort(kinds)
	if err := slices.Concat(s.Kinds, s.HeldKinds).check("fault kind", slices.Compact(kinds)); err != nil {
		return nil, err
	}
	if len(d.cases) == 0 {
		return nil, fmt.Errorf("none of the dataset's %d cases is in the split %s and as asked for (the split all has every case)", len(data.Cases), s.Split)
	}
	return d, nil
}

func (s Selection) selects(truth *schema.Truth) bool {
	switch {
	case len(s.Difficulties) > 0 && !s.Difficulties.match(truth.Difficulty):
		return false
	case len(s.Types) > 0 && !s.Types.match(truth.Type):
		return false
	}
	return len(s.Kinds) == 0 || s.Kinds.hasCause(truth.RootCauses)
}

func (s Selection) inSplit(entry dataset.Entry, truth *schema.Truth) bool {
	if s.Split == All || len(s.HeldKinds) > 0 {
		return s.keepsKindsApart(truth.RootCauses)
	}
	isTest := xxh3.HashString(entry.Digest)%testShare == 0
	return isTest == (s.Split == Test)
}

func (d *stored) size() int { return len(d.cases) }

func (d *stored) load(_ context.Context, seed int64, mode schema.Mode) (*loaded, error) {
	n := int64(len(d.cases))
	c, err := fromDataset(d.data, d.cases[seed%n], mode)
	if err != nil {
		return nil, err
	}
	c.repeat = int(seed / n)
	return c, nil
}

func fromDataset(data *dataset.Dataset, entry dataset.Entry, mode schema.Mode) (*loaded, error) {
	truth, err := data.Truth(entry.ID)
	if err != nil {
		return nil, err
	}
	c := &loaded{truth: truth, digest: entry.Digest, faultKinds: data.Info.FaultKinds, frozen: data.Info.Frozen}
	if mode == schema.Diagnose {
		c.bundle, err = data.Bundle(entry.ID)
	} else {
		c.live, err = episode.Revive(truth)
	}
	return c, err
}
