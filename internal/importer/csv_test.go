package importer

import (
	"fmt"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestOrdinaryTablesGiveTheSameSeries(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("time\tcart/latency\r\n1768294740\t12.5\r\n1768294860\t1250.75\r\n")
	must(t, err)
	for name, content := range map[string]string{
		"wide":         "time,cart/latency\n2026-01-13T08:59:00Z,12.5\n2026-01-13T09:01:00Z,1250.75\n",
		"long":         "Service,Metric,Value,Timestamp\ncart,latency,1250.75,1768294860000\ncart,latency,12.5,1768294740000\n",
		"half long":    "time,service,latency\n1768294740,cart,12.5\n1768294860,cart,1250.75\n",
		"German":       "\ufeffBericht\r\n\r\nTime;cart_latency;\r\n13.01.2026 08:59;12,5;\r\n;;\r\n13.01.2026 09:01;1.250,75;\r\n",
		"American":     "Date,Time,cart:latency\n1/13/2026,8:59 AM,12.5\n1/13/2026,9:00 AM,N/A\n1/13/2026,9:01 AM,\"1,250.75\"\n",
		"offset":       "time, cart.latency\n2026-01-13 10:59:00+02:00, 12.5\ntime, cart.latency\n2026-01-13 11:01:00+02:00, 1250.75",
		"Grafana":      "sep=,\n\"Time\",\"latency{service=\"\"cart\"\"}\"\n1768294740000,12.5\n1768294860000,1250.75\n",
		"pandas":       ",time,cart/latency\n0,1768294740.0,12.5\n1,1768294860.0,1.25075e3\n",
		"Unicode text": utf16,
	} {
		c, _ := incident(t, "", files{"m.csv": content})
		same(t, name, points(c.Metrics), []string{"cart latency -60=12.5 60=1250.75"})
	}
}

func TestAmbiguousTablesNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"time,cart/x\n01/02/2026 09:00,1\n":                `m.csv:2: "01/02/2026 09:00" could have its day or its month first`,
		"time,cart/x\n1768294860,\"1,250\"\n":              `m.csv:2: column "cart/x": "1,250" could be a fraction or thousands`,
		"time,cart/x\n1768294860,1,5\n":                    "m.csv:2: the row has 3 cells and the header 2",
		"title\ntime,cart/x\n1768294860,12 ms\n":           `m.csv:3: column "cart/x": "12 ms" is not a number`,
		"time,cart/x\n46035.37,1\n":                        "format the column as a date",
		"time,cart/x\n2026-01-13 09:00 CST,1\n":            "the zone CST is not one of",
		"time,latency\n1768294860,1\n":                     `column "latency" does not name a node and a metric`,
		"time,service,metric\n1768294860,cart,x\n":         "no column of numbers",
		"when,cart/x\n1768294860,1\n":                      "no header in the first 30 lines",
		"time,cart/x\r1768294860,1\r1768294861,2\r":        "carriage return",
		"time,cart/x\n1768294860,1\n1768294861,\"2\n3,4\n": "m.csv:3: ",
	} {
		_, _, err := importAll(t, "incident", files{"incident.yaml": outage, "m.csv": content}.write(t), Options{})
		says(t, err, want)
	}
}

func TestTheIncidentFileSettlesATable(t *testing.T) {
	c, _ := incident(t, "date_order: dmy\ndecimal: \",\"\nfiles: [{path: m.csv, metric: latency, timezone: '+01:00'}]\n",
		files{"m.csv": "time,cart,web\n13/01/2026 10:01,\"1,250\",1.250\n"})
	same(t, "series", points(c.Metrics), []string{"cart latency 60=1.25", "web latency 60=1250"})
}

func TestAnExtraColumnIsNoLabel(t *testing.T) {
	const header = "time,service,metric,value,"
	rows := func(extra ...string) string {
		return fmt.Sprintf("\n1768294800,cart,x,1,%s\n1768294810,cart,x,2,%s\n1768294820,cart,x,3,%s\n", extra[0], extra[1], extra[2])
	}
	for column, content := range map[string]string{"id": rows("1", "2", "3"), "remarks": rows("", "spike", "spike")} {
		c, report := incident(t, "", files{"m.csv": header + column + content})
		same(t, column, points(c.Metrics), []string{"cart x 0=1 10=2 20=3"})
		says(t, report.Warnings, fmt.Sprintf("left out the column %q", column))
	}

	c, report := incident(t, "", files{"m.csv": header + "state" + rows("ok", "ok", "high")})
	same(t, "what may be a label", len(c.Metrics), 2)
	says(t, report.Warnings, `the column "state" splits series`)
	c, _ = incident(t, "files: [{path: m.csv, ignore: State}]", files{"m.csv": header + "state" + rows("ok", "ok", "high")})
	same(t, "ignored", points(c.Metrics), []string{"cart x 0=1 10=2 20=3"})

	c, _ = incident(t, "", files{"m.csv": header + "code,id" + rows("200,1", "200,2", "200,3") + rows(",4", ",5", ",6")})
	same(t, "a label beside an id", points(c.Metrics), []string{"cart x 0=1 10=2 20=3", "cart x map[code:200] 0=1 10=2 20=3"})
}

func TestClocksGoingBack(t *testing.T) {
	zone, err := parseZone("Europe/Berlin")
	must(t, err)
	c := clock{zone: zone}
	_, err = c.parse("2026-10-25 02:30")
	says(t, err, "came twice")
	summer, err := c.parse("2026-07-01 12:00")
	must(t, err)
	same(t, "summer time", fmt.Sprint(summer), "2026-07-01T10:00:00Z")
}
