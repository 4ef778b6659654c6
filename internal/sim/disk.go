package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of a disk.
const (
	DiskLatency Param = firstDiskParam + iota
	DiskErrors
	IOPSLimit
	endOfDiskParams
)

var diskParams = map[Param]Def{
	DiskLatency: {Name: "disk_latency_ms", Form: Milli, Scope: onProcess},
	DiskErrors:  {Name: "disk_errors", Form: Share, Scope: onProcess},
	IOPSLimit:   {Name: "DISK_IOPS_LIMIT", Scope: OnNode},
}

var (
	diskFailed = serverFailure("disk_failed", "could not read block: Input/output error")
	diskTime   = newGauge("disk.operation.time", "s", schema.MeasureDiskTime, schema.Mean)
)

const diskBlock = 16 << 10

// disks serves a limited number of operations a second, as slowly as its host's is busy.
type disks struct {
	s  *Sim
	of []disk
}

type disk struct {
	quota bucket
	// Since the last scrape.
	took int64
}

func newDisks(m *Model) mechanism { return &disks{of: make([]disk, len(m.Instances))} }

func (m *disks) fork() mechanism { return &disks{of: slices.Clone(m.of)} }

func (m *disks) attach(s *Sim) {
	m.s = s
	for n := range s.nodeHooksOf(schema.Database, schema.Queue) {
		n.prepare = append(n.prepare, m.access)
		n.scrapeInstance = append(n.scrapeInstance, m.scrape)
	}
}

func (m *disks) access(c *call, j *job) {
	if j.diskOperations == 0 {
		return
	}
	in, d := &m.s.instances[c.at], &m.of[c.at]
	took := logNormal(draw(c.key, forDisk), in.p.get(DiskLatency), 400) * in.diskStretch / 1000
	if limit := in.p.get(IOPSLimit); limit > 0 {
		took += d.quota.take(m.s.now, j.diskOperations*Second/limit, Second)
	}
	if happens(c.key+1, forDisk, in.p.get(DiskErrors)) {
		c.outcome = diskFailed
	}
	in.diskOperations += j.diskOperations
	d.took += took
	j.wait += took
}

func (m *disks) scrape(r *scraper, i int32) {
	r.put(diskTime, mean(m.of[i].took, m.s.instances[i].diskOperations))
	m.of[i].took = 0
}
