package sim

import "github.com/rcabench/rcabench/schema"

// The parameters for how much of its life a credential has spent without being renewed.
const (
	CertificateSpent Param = firstExpiryParam + iota
	TokenSpent
	endOfExpiryParams
)

var expiryParams = map[Param]Def{
	CertificateSpent: {Name: "certificate_spent", Form: Share, Scope: OnNode},
	TokenSpent:       {Name: "token_spent", Form: Share, Scope: OnNode},
}

var (
	tokenExpired = &failure{name: "token_expired", status: "401", text: words{anyone: "unauthorized"}}

	certificateLeft = newGauge("tls.certificate.validity_left", "1", schema.MeasureOther, schema.Share).worseIf(schema.Lower)
	tokenLeft       = newGauge("auth.token.validity_left", "1", schema.MeasureOther, schema.Share).worseIf(schema.Lower)
)

// expiry fails the calls to a service whose certificate has run out, and the calls that
// one makes to other services with a token that has.
type expiry struct{ s *Sim }

func newExpiry(*Model) mechanism { return &expiry{} }

func (m *expiry) fork() mechanism { return &expiry{} }

func (m *expiry) attach(s *Sim) {
	m.s = s
	for n := range s.nodeHooksOf(schema.Service, schema.ThirdParty) {
		if s.used[CertificateSpent] || s.used[TokenSpent] {
			n.admit = append(n.admit, m.admit)
		}
	}
	for n := range s.nodeHooksOf(schema.Service) {
		n.scrapeNode = append(n.scrapeNode, m.scrape)
	}
}

func (m *expiry) admit(c *call) outcome {
	switch {
	case m.s.instances[c.at].p.get(CertificateSpent) >= million:
		return badCertificate
	case c.from != None && m.s.instances[c.from].p.get(TokenSpent) >= million:
		return tokenExpired
	}
	return nil
}

func (m *expiry) scrape(r *scraper, node int32) {
	in := &m.s.instances[m.s.m.Nodes[node].First]
	left := func(p Param) float64 {
		// One that is renewed in good time has most of its life left.
		fresh := 800 + below(Mix(in.key, uint64(p)), 150)
		return float64(fresh*max(million-in.p.get(p), 0)/million/10) / 100
	}
	r.put(certificateLeft, left(CertificateSpent))
	r.put(tokenLeft, left(TokenSpent))
}
