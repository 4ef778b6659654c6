package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// FileLeak is how many descriptors a process fails to close each second.
const (
	FileLeak Param = firstFileParam + iota
	endOfFileParams
)

var fileParams = map[Param]Def{
	FileLeak: {Name: "file_leak", Scope: onProcess, Accumulates: true},
}

var (
	tooManyFiles = &failure{name: "too_many_files", status: "503", text: words{anyone: "accept: too many open files"}}
	openFiles    = newGauge("process.open_file_descriptors", "{file}", schema.MeasureOpenFiles, schema.Level)
)

// MaxFiles is how many descriptors a process can have.
const MaxFiles = 4096

// files refuses calls once a process has leaked all of its descriptors.
type files struct {
	s      *Sim
	leaked []int64
}

func newFiles(m *Model) mechanism { return &files{leaked: make([]int64, len(m.Instances))} }

func (m *files) fork() mechanism { return &files{leaked: slices.Clone(m.leaked)} }

func (m *files) attach(s *Sim) {
	m.s = s
	for n := range s.nodeHooksOf(processes...) {
		if s.used[FileLeak] {
			n.admit = append(n.admit, m.admit)
		}
		// This goes first, so that a process killed in the same tick keeps nothing.
		n.tickAwake = slices.Insert(n.tickAwake, 0, m.tick)
		n.renew = append(n.renew, m.renew)
	}
	for n := range s.nodeHooksOf(schema.Service) {
		n.scrapeInstance = append(n.scrapeInstance, m.scrape)
	}
}

func (m *files) admit(c *call) outcome {
	if m.leaked[c.at] >= MaxFiles {
		return tooManyFiles
	}
	return nil
}

func (m *files) tick(i int32) {
	m.leaked[i] = min(m.leaked[i]+m.s.instances[i].p.get(FileLeak)*m.s.pace(), MaxFiles)
}

func (m *files) renew(i int32) { m.leaked[i] = 0 }

func (m *files) scrape(r *scraper, i int32) {
	const atRest = 40
	r.put(openFiles, float64(min(m.leaked[i]+atRest+2*m.s.instances[i].connections, MaxFiles)))
}
