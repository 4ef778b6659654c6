package schema

// Replay holds the base URLs at which the trial's bundle is served.
type Replay struct {
	Prometheus   string `json:"prometheus_url"`
	Loki         string `json:"loki_url"`
	Jaeger       string `json:"jaeger_url"`
	Alertmanager string `json:"alertmanager_url"`
	Tempo        string `json:"tempo_url"`
	Grafana      string `json:"grafana_url"`
	Kubernetes   string `json:"kubernetes_url"`
	// Kubeconfig is the path of a file that leads kubectl there.
	Kubeconfig string `json:"kubeconfig"`
}

// A ReplayCall is one request to the replay, and its reply.
type ReplayCall struct {
	// Listing is set if it took nothing from the rounds.
	Listing        bool
	Request, Reply string
	Rows           int
	// Shown holds the bundle's rows that the reply was made from.
	Shown Telemetry
	// Missing is set if the reply is empty or an error for want of these names.
	Missing []MissingName
}

// A MissingName is a metric, label, route or the like that an agent asked the
// replay for, and that the case does not have.
type MissingName struct {
	Name string `json:"name"`
	// Nearest are the most like it of those that exist.
	Nearest []string `json:"nearest,omitempty"`
}

// ReplayUse says how well an agent's names fitted the replay's in one trial.
type ReplayUse struct {
	// Queries counts its data queries and its requests for unknown routes. Unmatched
	// of them found nothing, for want of a name.
	Queries   int `json:"queries"`
	Unmatched int `json:"unmatched"`
	// Missing has the first of those names, once for each query that wanted it.
	Missing []MissingName `json:"missing,omitempty"`
}
