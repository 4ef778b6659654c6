package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/schema"
)

var petShopUnits = map[string]string{"latency": "s", "availability": "%", "requests": "{request}"}

// findPetShop takes a scenario's folder, or any folder above scenarios.
func findPetShop(root string, _ *Report) ([]source, error) {
	graphs, err := findFiles(root, func(name string) bool { return name == "graph.csv" })
	var sources []source
	for _, graph := range graphs {
		scenario := filepath.Dir(graph)
		for _, dir := range subfolders(scenario, "test", "train") {
			sources = append(sources, source{name: dir, read: func(c *collector) (*schema.Bundle, *schema.Truth, error) {
				return c.readPetShop(scenario, dir)
			}})
		}
	}
	if err == nil && len(sources) == 0 {
		err = fmt.Errorf("%s holds no PetShop scenario (want a folder with graph.csv, noissue/ and test/ or train/)", root)
	}
	return sources, err
}

func (c *collector) readPetShop(scenario, dir string) (*schema.Bundle, *schema.Truth, error) {
	// The file's metadata gives the answer away, and is not read.
	var label struct {
		Target struct {
			Node, Metric, Agg string
			Timestamp         float64
		}
		RootCause struct{ Node string } `json:"root_cause"`
	}
	path := filepath.Join(dir, "target.json")
	if err := readSmallJSON(path, &label); err != nil {
		return nil, nil, err
	}
	target := label.Target
	if target.Node == "" || target.Metric == "" || target.Timestamp <= 0 || label.RootCause.Node == "" {
		return nil, nil, fmt.Errorf("%s: want a target with node, metric and timestamp, and a root_cause with node", path)
	}
	page := schema.Alert{
		Time: schema.Time(math.Round(target.Timestamp * 1e6)), Node: target.Node, Name: "ObjectiveMissed", Severity: "critical",
		Summary: target.Metric + " is outside its objective", Metric: target.Metric + "." + target.Agg,
	}
	reference, err1 := c.readPetShopMetrics(filepath.Join(scenario, "noissue", "metrics.csv"))
	incident, err2 := c.readPetShopMetrics(filepath.Join(dir, "metrics.csv"))
	if err := errors.Join(err1, err2, c.readAdjacency(filepath.Join(scenario, "graph.csv"))); err != nil {
		return nil, nil, err
	}
	c.reference, c.incident = reference, widen(incident, page.Time)
	return c.labelled(page, &schema.Truth{
		RootCauses: []schema.RootCause{{Node: label.RootCause.Node}},
		Scenario:   strings.Join([]string{target.Metric, folderName(scenario), folderName(filepath.Dir(dir)), folderName(dir)}, "-"),
	})
}

// readPetShopMetrics reads a table whose header goes on for three more rows: the
// metric, the statistic and the label of the time column.
func (c *collector) readPetShopMetrics(path string) (extent schema.Window, err error) {
	err = c.withTable(path, nil, func(t *table) error {
		var metrics []string
		var columns []*series
		var times clock
		return t.eachReadable(schema.Metrics, func() error {
			switch {
			case metrics == nil:
				metrics = slices.Clone(t.row)
			case columns == nil:
				columns = make([]*series, len(t.row))
				for i := 1; i < len(columns); i++ {
					columns[i] = c.seriesFor(schema.Series{Node: t.header[i], Name: metrics[i] + "." + t.row[i], Unit: petShopUnits[metrics[i]]})
				}
			case t.row[0] != "unix_timestamp":
				at, err := times.parse(t.row[0])
				if err != nil {
					return err
				}
				extent = widen(extent, at)
				return t.addPoints(columns, allAt(at))
			}
			return nil
		})
	})
	if err == nil && extent.Start == 0 {
		err = fmt.Errorf("%s: no rows under the header", path)
	}
	return extent, err
}

// readAdjacency reads a matrix in which a row is a caller.
func (c *collector) readAdjacency(path string) error {
	return c.withTable(path, nil, func(t *table) error {
		return t.each(func() error {
			c.node(t.row[0])
			for i := 1; i < len(t.row); i++ {
				if weight, err := t.number(t.row[i]); err != nil {
					return err
				} else if weight > 0 {
					c.addEdge(t.row[0], t.header[i])
				}
			}
			return nil
		})
	})
}

func readSmallJSON(path string, v any) error {
	data, err := text.ReadFile(path, maxSmallFile)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
