package scenario

import (
	"cmp"
	"slices"

	"github.com/rcabench/rcabench/internal/text"
)

const maxKinds = 1000

// A Catalogue is the built-in fault kinds and named scenarios, and a user's kinds.
type Catalogue struct {
	// Kinds are those that the classic suite can make, and Others the user's that only
	// the production suite can.
	Kinds, Others []*Kind
	Scenarios     []*Named
	// Text is the user's file.
	Text string
}

// ReadCatalogue adds the kinds in a file, unless path is empty, to the built-in ones.
func ReadCatalogue(path string) (*Catalogue, error) {
	if path == "" {
		return newCatalogue("", "")
	}
	data, err := text.ReadFile(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return newCatalogue(path, string(data))
}

// CatalogueOf is the catalogue of a case whose recipe holds this text, or none.
func CatalogueOf(own string) (*Catalogue, error) {
	if own == "" {
		return newCatalogue("", "")
	}
	return newCatalogue("the case's catalogue", own)
}

func newCatalogue(name, own string) (*Catalogue, error) {
	c := &Catalogue{Text: own}
	for _, file := range Types {
		data, err := builtIn.ReadFile("data/faults/" + file + ".yaml")
		if err == nil {
			err = c.add(file, data)
		}
		if err != nil {
			return nil, err
		}
	}
	if name != "" {
		if err := c.add(name, []byte(own)); err != nil {
			return nil, err
		}
	}
	return c, c.addScenarios()
}

func (c *Catalogue) add(name string, data []byte) error {
	kinds, err := ParseKinds(name, data, c.Kinds)
	for _, k := range kinds {
		if k.Suite == Production {
			c.Others = append(c.Others, k)
		} else {
			c.Kinds = append(c.Kinds, k)
		}
	}
	return err
}

// ParseKinds reads a file of fault kinds, whose names must differ from those of others.
func ParseKinds(name string, data []byte, others []*Kind) ([]*Kind, error) {
	var file struct{ Faults []*Kind }
	doc, err := text.DecodeYAML(name, data, &file)
	if err != nil {
		return nil, err
	}
	if n := len(file.Faults); n == 0 || n > maxKinds {
		return nil, doc.Errorf(at("faults"), "%d fault kinds under faults (want 1 to %d)", n, maxKinds)
	}
	taken := map[string]bool{}
	for _, k := range others {
		taken[k.Name] = true
	}
	for i, k := range file.Faults {
		k = cmp.Or(k, &Kind{})
		if problem := k.check(); problem != nil {
			return nil, doc.Errorf(append(at("faults", i), problem.where...), "%w", problem.err)
		}
		if taken[k.Name] {
			return nil, doc.Errorf(at("faults", i, "name"), "there is a fault kind %q already", k.Name)
		}
		taken[k.Name] = true
	}
	return file.Faults, nil
}

// Kind returns the kind with this name, or nil.
func (c *Catalogue) Kind(name string) *Kind {
	if i := slices.IndexFunc(c.Kinds, func(k *Kind) bool { return k.Name == name }); i >= 0 {
		return c.Kinds[i]
	}
	return nil
}
