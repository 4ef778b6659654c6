package sim

// The parameters of a server's certificate and of the password that its clients use.
const (
	TLSValid Param = firstCredentialParam + iota
	AuthValid
	endOfCredentialParams
)

var credentialParams = map[Param]Def{
	TLSValid:  {Name: "TLS_CERT_VALID", Form: Bool, Scope: OnNode, Neutral: 1},
	AuthValid: {Name: "AUTH_TOKEN_VALID", Form: Bool, Scope: OnNode, Neutral: 1},
}

var (
	badCertificate = &failure{name: "bad_certificate", status: "495", text: words{
		anyone: "tls: certificate has expired or is not yet valid",
	}}
	unauthorized = &failure{name: "unauthorized", status: "500", text: words{
		"cache": "WRONGPASS invalid username-password pair",
		anyone:  "password authentication failed",
	}}
)

// credentials refuses every call to a server whose certificate or password is bad.
type credentials struct{ s *Sim }

func newCredentials(*Model) mechanism { return &credentials{} }

func (m *credentials) fork() mechanism { return &credentials{} }

func (m *credentials) attach(s *Sim) {
	m.s = s
	if !s.used[TLSValid] && !s.used[AuthValid] {
		return
	}
	for n := range s.nodeHooksOf(processes...) {
		n.admit = append(n.admit, m.admit)
	}
}

func (m *credentials) admit(c *call) outcome {
	p := &m.s.instances[c.at].p
	switch {
	case p.get(TLSValid) == 0:
		return badCertificate
	case p.get(AuthValid) == 0:
		return unauthorized
	}
	return nil
}
