package production

import (
	"cmp"
	"slices"

	"github.com/rcabench/rcabench/internal/scenario"
	"github.com/rcabench/rcabench/internal/sim"
	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A Catalogue is the fault kinds of the suite, each with its whole story, and the words
// of its world. It is read-only.
type Catalogue struct {
	Kinds []*scenario.Kind
	// own is the text of the user's file.
	own     string
	texts   texts
	wording sim.Wording
}

// NewCatalogue adds the suite's own kinds to those of a catalogue. A user's kind replaces
// one of the same name.
func NewCatalogue(base *scenario.Catalogue) (*Catalogue, error) {
	data, err := builtIn.ReadFile("data/kinds.yaml")
	if err != nil {
		return nil, err
	}
	kinds, err := scenario.ParseKinds("kinds.yaml", data, nil)
	if err != nil {
		return nil, err
	}
	c := &Catalogue{own: base.Text}
	for _, k := range slices.Concat(base.Kinds, base.Others, kinds) {
		if k.Suite != scenario.Classic && c.Kind(k.Name) == nil {
			c.Kinds = append(c.Kinds, completed(*k))
		}
	}
	return c, cmp.Or(decode("changes.yaml", &c.texts), decode("voices.yaml", &c.wording))
}

func decode(name string, into any) error {
	data, err := builtIn.ReadFile("data/" + name)
	if err == nil {
		_, err = text.DecodeYAML(name, data, into)
	}
	return err
}

// Kind returns the kind with this name, or nil.
func (c *Catalogue) Kind(name string) *scenario.Kind {
	if i := slices.IndexFunc(c.Kinds, func(k *scenario.Kind) bool { return k.Name == name }); i >= 0 {
		return c.Kinds[i]
	}
	return nil
}

// The ways of bringing a change that are no kind of event.
const (
	viaNone      = "none"
	viaSetting   = "setting"
	viaAlertRule = "alert_rule"
)

// completed fills in the story that a kind leaves out.
func completed(k scenario.Kind) *scenario.Kind {
	if len(k.Changes) > 0 {
		usual := natureOf(k.Changes[0].Param)
		k.Felt, k.Theme = cmp.Or(k.Felt, usual.felt), cmp.Or(k.Theme, usual.theme)
	}
	if len(k.Via) == 0 {
		k.Via = usualVia(&k)
	}
	if k.Slow && !k.Fuse.Given() {
		k.Fuse = scenario.Range(90, 150)
	}
	switch {
	case k.Family != "":
	case k.Travels == string(schema.ByContention) || slices.Contains(k.Hits, schema.Host):
		k.Family = scenario.SharedFate
	case slices.Contains(k.Hits, schema.ThirdParty):
		k.Family = scenario.Outside
	default:
		k.Family = scenario.Direct
	}
	return &k
}

func usualVia(k *scenario.Kind) []string {
	switch {
	case k.Changes[0].Param.IsSetting():
		return []string{viaSetting}
	case k.Cure == "rollback":
		return []string{schema.EventDeployment, schema.EventDeployment, schema.EventFlag}
	}
	return []string{viaNone}
}

// A nature is how trouble with a parameter is felt, and what a change that brings it is about.
type nature struct{ felt, theme string }

func natureOf(p sim.Param) nature {
	const errors, latency, saturation = scenario.FeltAsErrors, scenario.FeltAsLatency, scenario.FeltAsSaturation
	switch p {
	case sim.Errors, sim.Down, sim.BreakerThreshold, sim.ConsumeFailures:
		return nature{errors, "errors"}
	case sim.BadRequests, sim.Poison:
		return nature{errors, "payload"}
	case sim.EmptyReplies, sim.SkipCalls:
		return nature{scenario.FeltAsOutcomes, "flow"}
	case sim.RateLimit, sim.Timeout, sim.PublishTimeout, sim.QueryTimeout:
		return nature{errors, "calls"}
	case sim.MemoryLimit:
		return nature{errors, "memory"}
	case sim.FileLeak, sim.MaxConnections, sim.IdleTimeout:
		return nature{errors, "connections"}
	case sim.DiskErrors, sim.DiskUsed, sim.Stored, sim.Maintenance:
		return nature{errors, "disk"}
	case sim.DNSFailures:
		return nature{errors, "dns"}
	case sim.CertificateSpent, sim.TokenSpent, sim.TLSValid, sim.AuthValid:
		return nature{errors, "credentials"}
	case sim.ProbeTimeout, sim.Drained, sim.HealthCheckPath:
		return nature{errors, "capacity"}
	case sim.MisreportedErrors:
		return nature{errors, "monitoring"}
	case sim.MisreportedTime:
		return nature{latency, "monitoring"}
	case sim.Pause:
		return nature{latency, "speed"}
	case sim.Delay:
		return nature{latency, "network"}
	case sim.DNSDelay, sim.DNSQueries:
		return nature{latency, "dns"}
	case sim.DiskLatency:
		return nature{latency, "disk"}
	case sim.Loss, sim.Bandwidth, sim.NetBurn:
		return nature{saturation, "network"}
	case sim.Leak, sim.BaseMemory:
		return nature{saturation, "memory"}
	case sim.Held, sim.MaxWorkers, sim.PoolSize, sim.ClientPool, sim.IdleConnections:
		return nature{saturation, "connections"}
	case sim.Keys, sim.WorkingSet, sim.MaxMemory, sim.TTL, sim.Compression, sim.UseCache, sim.CacheHost:
		return nature{saturation, "cache"}
	case sim.Indexed, sim.LockHold, sim.Locking, sim.Scanning, sim.Autovacuum, sim.ReadReplica, sim.ReplicaLag:
		return nature{saturation, "query"}
	case sim.TableFill, sim.DiskBurn, sim.IOPSLimit:
		return nature{saturation, "disk"}
	case sim.RequestSize, sim.ReplySize:
		return nature{saturation, "payload"}
	case sim.Repeat, sim.MaxRetries:
		return nature{saturation, "calls"}
	case sim.Replicas, sim.MaxReplicas, sim.Unready, sim.CPULimit:
		return nature{saturation, "capacity"}
	}
	return nature{saturation, "speed"}
}

// isPerCall reports whether a parameter of an op or a link is read for each call, so that
// a change to it can be limited to a slice.
func isPerCall(p sim.Param) bool {
	return slices.Contains([]sim.Param{
		sim.Errors, sim.Slowdown, sim.Repeat, sim.Delay, sim.Loss, sim.Indexed, sim.Traffic, sim.EmptyReplies, sim.SkipCalls,
		sim.BadRequests, sim.RequestSize, sim.ReplySize, sim.MisreportedErrors, sim.MisreportedTime,
	}, p)
}

// travelsAsLoad reports whether a kind harms others by using up what they need.
func travelsAsLoad(k *scenario.Kind) bool {
	return k.Travels == string(schema.ByLoad) || k.Travels == string(schema.ByContention)
}
