package sim

import (
	"slices"

	"github.com/rcabench/rcabench/schema"
)

// The parameters of a database.
const (
	Indexed Param = firstDatabaseParam + iota
	LockHold
	DiskUsed
	Churn
	ReplicaLag
	QueryTimeout
	DiskQuota
	ReadReplica
	Autovacuum
	Maintenance
	endOfDatabaseParams
)

var databaseParams = map[Param]Def{
	Indexed:      {Name: "INDEX_*", Form: Bool, Scope: OnOp, Neutral: 1},
	LockHold:     {Name: "lock_hold_ms", Form: Milli, Scope: OnNode},
	DiskUsed:     {Name: "disk_used_gb", Form: Milli, Scope: OnNode},
	Churn:        {Name: "churn", Form: Share, Scope: OnNode},
	ReplicaLag:   {Name: "replica_lag_ms", Scope: OnNode},
	QueryTimeout: {Name: "QUERY_TIMEOUT_MS", Scope: OnNode, Neutral: 30_000},
	DiskQuota:    {Name: "DISK_QUOTA_GB", Scope: OnNode, Neutral: 200},
	ReadReplica:  {Name: "READ_REPLICA_ENABLED", Form: Bool, Scope: OnNode, Neutral: 1},
	Autovacuum:   {Name: "AUTOVACUUM_ENABLED", Form: Bool, Scope: OnNode, Neutral: 1},
	Maintenance:  {Name: "MAINTENANCE_MODE", Form: Bool, Scope: OnNode},
}

var (
	diskFull          = serverFailure("disk_full", "could not extend file: No space left on device")
	readOnly          = serverFailure("read_only", "cannot execute statement in a read-only transaction")
	statementTimedOut = serverFailure("statement_timed_out", "canceling statement due to statement timeout")
	lockTimedOut      = serverFailure("lock_timed_out", "canceling statement due to lock timeout")
	replicaBehind     = serverFailure("replica_behind", "canceling statement due to conflict with recovery")

	saysSlowQuery = &phrase{name: "slow_query", level: "warn", lines: lines{
		anyone: {"duration: {ms} ms  statement: {op}"},
	}}
	saysLockWait = &phrase{name: "lock_wait", level: "warn", lines: lines{
		anyone: {"process {pid} still waiting for ShareLock on transaction {big} after {ms} ms"},
	}}
	saysVacuumed = &phrase{name: "vacuumed", salt: 61, level: "info", lines: lines{
		anyone: {"automatic vacuum finished: {small} pages scanned, {pid} dead row versions removed"},
	}}

	lockWaitTime   = newGauge("db.lock.wait_time", "s", schema.MeasureLockWait, schema.Mean)
	scanRatio      = newGauge("db.sequential_scan.ratio", "1", schema.MeasureScans, schema.Share)
	deadRowRatio   = newGauge("db.dead_rows.ratio", "1", schema.MeasureDeadRows, schema.Share)
	diskSpaceUse   = newGauge("db.disk.utilization", "1", schema.MeasureDiskSpace, schema.Share)
	replicationLag = newGauge("db.replication.lag", "s", schema.MeasureReplicationLag, schema.Level)
)

const (
	// A query without its index does this many times the work, and the reads.
	scanFactor  = 14
	maxLockWait = 2 * Second
	// A replica that is further behind than this refuses to answer.
	maxStaleness = 3 * Second
	maxBloat     = 20 * million
	slowQuery    = 250 * Millisecond
)

// databases sends writes to a primary, where they take a lock, and reads to its replicas.
type databases struct {
	s  *Sim
	of []database
}

// A database is the state that a primary and its replicas share.
type database struct {
	lock bucket
	// bloat is dead rows per million live ones.
	bloat int64
	// Since the last scrape.
	lockWait, writes, scans int64
}

func newDatabases(m *Model) mechanism { return &databases{of: make([]database, len(m.Nodes))} }

func (m *databases) fork() mechanism { return &databases{of: slices.Clone(m.of)} }

func (m *databases) attach(s *Sim) {
	m.s = s
	for n := range s.nodeHooksOf(schema.Database) {
		n.protocol = "db"
		n.pick = m.pick
		n.prepare = append(n.prepare, m.query)
		n.limit = m.limit
		n.served = append(n.served, m.served)
		n.tick = append(n.tick, m.tick)
		n.scrapeNode = append(n.scrapeNode, m.scrape)
	}
}

func (m *databases) pick(c *call) int32 {
	s := m.s
	op := &s.m.Ops[c.op]
	n := &s.m.Nodes[op.Node]
	if n.Count == 1 || op.Write || s.instances[n.First].p.get(ReadReplica) == 0 {
		return n.First
	}
	return s.anyOf(n.First+1, n.Count-1, draw(c.key, forPick))
}

func (m *databases) query(c *call, j *job) {
	s := m.s
	in := &s.instances[c.at]
	db := &m.of[in.node]
	reads := int64(1)
	if s.ofOp(c, Indexed) == 0 {
		j.work, reads = j.work*scanFactor, scanFactor
		db.scans++
	}
	j.work += j.work * db.bloat / million

	var wait int64
	var failed outcome
	switch {
	case s.m.Ops[c.op].Write:
		wait, failed = m.write(c, db)
	case c.at != s.m.Nodes[in.node].First:
		wait, failed = readReplica(c, in)
	}
	if failed != nil {
		c.outcome = failed
		*j = job{work: j.work / 8, wait: wait}
		return
	}
	j.wait += wait
	j.diskOperations = reads
}

// write returns how long a write waits for the lock.
func (m *databases) write(c *call, db *database) (int64, outcome) {
	s := m.s
	p := &s.instances[c.at].p
	if p.get(Maintenance) != 0 {
		return 0, readOnly
	}
	if p.get(DiskUsed) >= p.get(DiskQuota)*1000 {
		return 0, diskFull
	}
	blocked := db.lock.backlog(s.now)
	db.writes++
	db.lockWait += min(blocked, maxLockWait)
	if blocked > maxLockWait {
		return maxLockWait, lockTimedOut
	}
	if blocked > slowQuery {
		s.logCall(c.at, saysLockWait, c, nil, blocked)
	}
	db.bloat = min(db.bloat+p.get(Churn)*s.pace(), maxBloat)
	return db.lock.take(s.now, p.get(LockHold), 0), nil
}

// readReplica returns how long a read of something just written waits for the replica to have it.
func readReplica(c *call, in *instance) (int64, outcome) {
	behind := in.p.get(ReplicaLag)*Millisecond - exponential(draw(c.key, forKey), 5*Second)
	if behind > maxStaleness {
		return maxStaleness, replicaBehind
	}
	return max(behind, 0), nil
}

func (m *databases) limit(c *call, took int64) int64 {
	limit := m.s.instances[c.at].p.get(QueryTimeout) * Millisecond
	if took > limit {
		c.outcome = statementTimedOut
		return limit
	}
	return took
}

func (m *databases) served(c *call, o outcome) {
	if took := m.s.now - c.arrived; o == nil && took > slowQuery {
		m.s.logCall(c.at, saysSlowQuery, c, nil, took)
	}
}

func (m *databases) tick(i int32) {
	s := m.s
	in := &s.instances[i]
	if i != s.m.Nodes[in.node].First || in.p.get(Autovacuum) == 0 {
		return
	}
	db := &m.of[in.node]
	for range s.pace() {
		db.bloat -= db.bloat / 5
	}
	if (s.now/Second+int64(in.key%60))%60 == 0 {
		s.log(i, saysVacuumed, 0)
	}
}

func (m *databases) scrape(r *scraper, node int32) {
	s, db := m.s, &m.of[node]
	n := &s.m.Nodes[node]
	primary := &s.instances[n.First]
	var served int64
	for i := n.First; i < n.First+n.Count; i++ {
		served += s.instances[i].stats.count
	}
	quota := max(primary.p.get(DiskQuota)*1000, 1)
	grown := (s.m.Calendar(s.now) - s.m.Calendar(0)) / (2 * Second)
	r.put(lockWaitTime, mean(db.lockWait, db.writes))
	r.put(scanRatio, ratio(db.scans, served))
	r.put(deadRowRatio, ratio(db.bloat, db.bloat+million))
	r.put(diskSpaceUse, ratio(min(primary.p.get(DiskUsed)+grown, quota), quota))
	if n.Count > 1 {
		r.put(replicationLag, seconds(primary.p.get(ReplicaLag)*(1000+s.wanderOf(primary, forField, 20*Second)/5)))
	}
	db.lockWait, db.writes, db.scans = 0, 0, 0
}
