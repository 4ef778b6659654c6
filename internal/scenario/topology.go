package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

// A topologyFile is a system as its author describes it: see docs/topologies.md.
type topologyFile struct {
	Name    string
	Hosts   int
	Zones   []string
	Quorum  []string
	Nodes   []nodeSpec
	Traffic []trafficSpec
}

type nodeSpec struct {
	Name                      string
	Kind                      schema.NodeKind
	Replicas                  int
	Backend                   string
	Team, Namespace, Language string
	Resolver                  bool
	Settings                  map[string]Amount
	Endpoints                 []endpointSpec
}

type endpointSpec struct {
	Name   string
	WorkMS *float64 `yaml:"work_ms"`
	Spread *float64
	Write  bool
	Index  string
	Calls  []callSpec
}

type callSpec struct {
	To, Endpoint       string
	Chance             *float64
	Times              int
	Parallel, Optional bool
	OnMiss             bool `yaml:"on_miss"`
}

type trafficSpec struct {
	Node, Endpoint, Journey string
	Rate                    float64
}

// Topologies are the names of the built-in topologies, beside random-N.
var Topologies = []string{"mini", "shop", "booking", "quorum", "market", "company"}

// A Source is enough to make a topology again.
type Source struct {
	Name string `json:"name"`
	// Seed shapes a random topology, and Text is a user's file.
	Seed uint64 `json:"seed,omitempty,string"`
	Text string `json:"text,omitempty"`
}

// FindTopology resolves a built-in name, random-N or the path of a file.
func FindTopology(name string, seed uint64) (Source, error) {
	switch lower := strings.ToLower(name); {
	case slices.Contains(Topologies, lower):
		return Source{Name: lower}, nil
	case lower == "random":
		return Source{Name: "random-" + strconv.Itoa(usualServices), Seed: seed}, nil
	case randomName.MatchString(lower):
		return Source{Name: lower, Seed: seed}, nil
	}
	data, err := text.ReadFile(name, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Source{}, fmt.Errorf("unknown topology %q (want %s, random-N or a YAML file)", name, strings.Join(Topologies, ", "))
	}
	if err == nil && len(data) == 0 {
		err = fmt.Errorf("%s is empty (want nodes and traffic)", name)
	}
	return Source{Name: filepath.Base(name), Text: string(data)}, err
}

// Load reads and checks the topology.
func (src Source) Load() (*System, error) {
	var file topologyFile
	data := []byte(src.Text)
	var err error
	switch size := randomName.FindStringSubmatch(src.Name); {
	case src.Text != "":
	case size != nil:
		file, err = randomTopology(size[1], src.Seed)
	default:
		data, err = builtIn.ReadFile("data/" + src.Name + ".yaml")
	}
	if err != nil {
		return nil, err
	}
	doc, err := text.DecodeYAML(src.Name, data, &file)
	if err != nil {
		return nil, err
	}
	c := compiler{file: file, doc: doc, System: &System{Source: src, Name: cmp.Or(file.Name, src.Name)}}
	if err := c.compile(); err != nil {
		return nil, err
	}
	return c.System, nil
}
