package sim

type eventKind uint32

const (
	onTick eventKind = iota
	onRequest
	onWatch
	// The rest concern a call, and lapse once its slot is reused.
	onSend
	onArrive
	onWorked
	onReply
	onTimeout

	kindBits = 3
)

type event struct {
	at int64
	// id is a call or a stream. tag is the call's generation, then the kind.
	id  int32
	tag uint32
}

// An agenda is a binary heap of events, earliest first.
type agenda []event

func (a *agenda) push(e event) {
	h := append(*a, e)
	i := len(h) - 1
	for i > 0 && h[(i-1)/2].at > e.at {
		h[i] = h[(i-1)/2]
		i = (i - 1) / 2
	}
	h[i] = e
	*a = h
}

func (a *agenda) pop() event {
	h := *a
	first, last := h[0], h[len(h)-1]
	h = h[:len(h)-1]
	*a = h
	i := 0
	for child := 1; child < len(h); child = 2*i + 1 {
		// Which child is earlier is a toss-up, so a branch on it would often be mispredicted.
		if child+1 < len(h) {
			child += int(flag(h[child+1].at < h[child].at))
		}
		if h[child].at >= last.at {
			break
		}
		h[i], i = h[child], child
	}
	if i < len(h) {
		h[i] = last
	}
	return first
}
