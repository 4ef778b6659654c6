package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

// An Object is a JSON object found in a text.
type Object struct {
	JSON json.RawMessage
	// End is the offset in the text of what follows it.
	End int
}

// Objects returns the outermost JSON objects in s, whether they are fenced, bare or
// among prose.
func Objects(s string) []Object {
	var objects []Object
	for at := 0; ; {
		skipped := strings.IndexByte(s[at:], '{')
		if skipped < 0 {
			return objects
		}
		at += skipped
		var object json.RawMessage
		err := json.NewDecoder(strings.NewReader(s[at:])).Decode(&object)
		var syntax *json.SyntaxError
		switch {
		case err == nil:
			at += len(object)
			objects = append(objects, Object{JSON: object, End: at})
		case errors.As(err, &syntax):
			at += max(1, int(syntax.Offset)-1)
		default:
			return objects
		}
	}
}

// bareNaN finds a value of NaN, or else passes over a string.
var bareNaN = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\bNaN\b`)

// NullForNaN mends JSON as Python writes it, where a missing number is a bare NaN.
func NullForNaN(data []byte) []byte {
	if !bytes.Contains(data, []byte("NaN")) {
		return data
	}
	return bareNaN.ReplaceAllFunc(data, func(found []byte) []byte {
		if found[0] == '"' {
			return found
		}
		return []byte("null")
	})
}
