package stratus

import (
	"testing"

	"github.com/rcabench/rcabench/schema"
)

func TestAReadingCountsByWhatItMeans(t *testing.T) {
	for name, isQuiet := range map[string]bool{
		"http.server.request.error_ratio": false, "checkout_failure_ratio": false, "cache.hit_ratio": true,
	} {
		if got := quiet([]schema.Reading{{Name: name, Unit: "1", Usual: new(0.0), Peak: new(0.5)}}); got != isQuiet {
			t.Errorf("with %s at 0.5, quiet is %v", name, got)
		}
	}
}
