package sim

import "github.com/rcabench/rcabench/schema"

// TableFill is how far a query's table has grown towards the size at which the planner
// gives up its index.
const (
	TableFill Param = firstTableParam + iota
	endOfTableParams
)

var tableParams = map[Param]Def{TableFill: {Name: "table_fill", Form: Share, Scope: OnOp}}

var tableRows = newGauge("db.table.rows", "{row}", schema.MeasureOther, schema.Level)

// planFlipsAt is how many times its usual size a table is when the plan changes.
const planFlipsAt = 4

// tables makes a query scan its table once that has outgrown the plan.
type tables struct{ s *Sim }

func newTables(*Model) mechanism { return &tables{} }

func (m *tables) fork() mechanism { return &tables{} }

func (m *tables) attach(s *Sim) {
	m.s = s
	s.hooks.raise = append(s.hooks.raise, m.raise)
	for n := range s.nodeHooksOf(schema.Database) {
		n.scrapeNode = append(n.scrapeNode, m.scrape)
	}
}

func (m *tables) raise() {
	for op := range m.s.ops {
		if p := &m.s.ops[op].p; p.get(TableFill) >= million {
			m.s.raise(Target{OnOp, int32(op)}, Indexed, -p.get(Indexed))
		}
	}
}

func (m *tables) scrape(r *scraper, node int32) {
	s := m.s
	for _, op := range s.m.Nodes[node].Ops {
		if s.m.Ops[op].Setting.Param != Indexed {
			continue
		}
		thousands := 200 + below(draw(s.m.Seed+uint64(op), TableFill.purpose()), 4000)
		thousands += thousands * (planFlipsAt - 1) * s.ops[op].p.get(TableFill) / million
		thousands += (s.m.Calendar(s.now) - s.m.Calendar(0)) / (10 * Minute)
		r.putPart(schema.KeyRoute, s.m.Ops[op].Name, func() { r.put(tableRows, float64(1000*thousands)) })
	}
}
