package text

import (
	"fmt"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// oddSpaces look like a space, which YAML does not take them for.
const oddSpaces = "\u00a0\u2007\u202f\u3000"

var (
	fence = regexp.MustCompile("^\\s*(```|~~~)")
	// misplacedSpace finds one in what was meant for indentation, a separator or padding
	// after a number. Inside words it is only text.
	misplacedSpace = regexp.MustCompile(strings.ReplaceAll(`^_|^-_|:_|_#|^([\d.]+|true|false)_+$`, "_", "["+oddSpaces+"]"))
)

// CheckPasted names what a copy from a web page or a chat left in a YAML file. The
// decoder would misread it, or blame something else.
func CheckPasted(name string, data []byte) error {
	var root yaml.Node
	spaceAt := 0
	if yaml.Unmarshal(data, &root) == nil {
		spaceAt = lineOfOddSpace(&root)
	} else {
		for i, line := range strings.Split(string(data), "\n") {
			if fence.MatchString(line) {
				return fmt.Errorf("%s:%d: a Markdown fence is not YAML (remove this line and the other fence)", name, i+1)
			}
			line = strings.TrimLeft(line, " ")
			if spaceAt == 0 && !strings.HasPrefix(line, "#") && misplacedSpace.MatchString(line) {
				spaceAt = i + 1
			}
		}
	}
	if spaceAt > 0 {
		return fmt.Errorf("%s:%d: a no-break or wide space, which YAML reads as a letter (want a plain space)", name, spaceAt)
	}
	return nil
}

func lineOfOddSpace(n *yaml.Node) int {
	if n.Kind == yaml.ScalarNode && n.Style == 0 && misplacedSpace.MatchString(n.Value) {
		return n.Line
	}
	for _, child := range n.Content {
		if line := lineOfOddSpace(child); line > 0 {
			return line
		}
	}
	return 0
}
