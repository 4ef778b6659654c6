package schema

// An Event is a change made to a node, or something that its platform reports of it.
type Event struct {
	Time Time `json:"time"`
	// Node is empty, in format 2, for an event of the whole system.
	Node     string `json:"node"`
	Instance string `json:"instance,omitempty"`
	// Kind is one of the Event constants, or whatever an import's source calls it.
	Kind string `json:"kind"`
	// Message is one line: for a change, its title.
	Message string `json:"message"`
	// ID is set for a listed change, which an answer can name. It is unique in its case.
	ID string `json:"id,omitempty"`
	// End is when a change that takes time, such as a rollout or a job, was done. It
	// is zero if it took none, or still goes on.
	End Time `json:"end,omitempty"`
	// Details has the Detail keys that apply, and any others.
	Details Pairs `json:"details,omitzero"`
}

// The kinds of event. Format 1 has only the first three.
const (
	EventDeployment = "deployment"
	EventSetting    = "setting_change"
	EventRestart    = "restart"
	EventCanary     = "canary"
	EventRollback   = "rollback"
	EventFlag       = "flag"
	EventMigration  = "migration"
	EventScaling    = "scaling"
	EventDrain      = "drain"
	EventJob        = "job"
	EventPolicy     = "policy"
	// EventPlatform is one that Kubernetes reports. It is no listed change.
	EventPlatform = "kubernetes"
)

// The keys of an event's details.
const (
	DetailTeam = "team"
	// DetailDiff is a few lines that show what changed.
	DetailDiff = "diff"
	// DetailVersion is the release that a rollout brings, and DetailFlag and
	// DetailPercent the flag and the share of users that have it.
	DetailVersion = "version"
	DetailFlag    = "flag"
	DetailPercent = "percent"
	// DetailUndoes is the id of the change that this one takes back.
	DetailUndoes = "undoes"
	// DetailReason, DetailType and DetailObject are as Kubernetes gives them, such as
	// "BackOff", "Warning" and "Pod/cart-7d9f8-x2k4q".
	DetailReason = "reason"
	DetailType   = "type"
	DetailObject = "object"
)

// An Object is one state of something that the platform manages. It holds from Time
// until End, when the object changed or went; End is zero for a state that still holds.
type Object struct {
	Time Time `json:"time"`
	End  Time `json:"end,omitempty"`
	// Node is empty for an object that belongs to none.
	Node string `json:"node"`
	// Kind is as Kubernetes spells it.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Fields describe a simulated object. By kind, they are:
	//
	//	Deployment, StatefulSet  replicas, ready, revision, version
	//	ReplicaSet               revision, version, change (the id of what brought it)
	//	Pod                      owner, version, host, phase, ready, restarts, last_exit
	//	HorizontalPodAutoscaler  min, max, target (percent of CPU), replicas
	//	Node                     zone, unschedulable
	//	Job                      status
	//	NetworkPolicy            denies (a node's name)
	//	ConfigMap                each of the node's settings
	Fields Pairs `json:"fields,omitzero"`
	// Manifest is the JSON of a captured object, as its cluster gave it.
	Manifest string `json:"manifest,omitempty"`
}
