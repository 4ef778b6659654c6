package schema

import "encoding/json"

// Pairs maps keys to text. Unlike a map it cannot be changed, and a row that holds
// one can be compared with ==. The zero value is empty, and the JSON form is an
// object.
type Pairs struct{ encoded string }

// PairsOf returns the pairs of m.
func PairsOf(m map[string]string) Pairs {
	if len(m) == 0 {
		return Pairs{}
	}
	// A map of strings always encodes, with its keys in order.
	data, _ := json.Marshal(m)
	return Pairs{string(data)}
}

// Map returns the pairs as a new map, or nil if there are none.
func (p Pairs) Map() map[string]string {
	var m map[string]string
	// Only PairsOf writes the text, so it decodes unless it is empty.
	_ = json.Unmarshal([]byte(p.encoded), &m)
	return m
}

// Get returns the value of a key, or "". To read several, use Map.
func (p Pairs) Get(key string) string { return p.Map()[key] }

// IsZero reports whether there are no pairs.
func (p Pairs) IsZero() bool { return p.encoded == "" }

// String returns the JSON object, or "" if there are no pairs.
func (p Pairs) String() string { return p.encoded }

// MarshalJSON implements json.Marshaler.
func (p Pairs) MarshalJSON() ([]byte, error) {
	if p.IsZero() {
		return []byte("{}"), nil
	}
	return []byte(p.encoded), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Pairs) UnmarshalJSON(data []byte) error {
	var m map[string]string
	if err := json.Unmarshal(data, &m); err != nil {
		return err
	}
	*p = PairsOf(m)
	return nil
}
