package console

import (
	"regexp"
	"testing"
)

func TestOnlyWholeNamesAreLinked(t *testing.T) {
	l := newLinker(map[string]string{"cart": "/c", "cart-db": "/d", "SQS::Queue a<b": "/q"})
	link := regexp.MustCompile(`<a class="name" href="(.*?)">(.*?)</a>`)
	for text, want := range map[string]string{
		"cart calls cart-db.":                 "[cart /c] calls [cart-db /d].",
		"(cart:8080)":                         "([cart /c]:8080)",
		"carts écart cart_1 cart.size x.cart": "carts écart cart_1 cart.size x.cart",
		"GET /cart to cart-cache":             "GET /cart to cart-cache",
		"<i>SQS::Queue a<b</i>":               "&lt;i&gt;[SQS::Queue a&lt;b /q]&lt;/i&gt;",
	} {
		if got := link.ReplaceAllString(string(l.Line(text)), "[$2 $1]"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestAScaleIsShort(t *testing.T) {
	for _, c := range []struct {
		value              float64
		unit, want, beside string
	}{
		{8e9, "By/s", "8GB/s", ""}, {1500, "{request}/s", "1.5k/s", ""}, {-2.5e6, "By", "-2.5MB", ""},
		{0.25, "1", "25%", ""}, {999.9, "Milliseconds", "1k", "Milliseconds"},
	} {
		if spell, beside := scaleOf(c.unit); spell(c.value) != c.want || beside != c.beside {
			t.Errorf("%v %s gives %q in %q", c.value, c.unit, spell(c.value), beside)
		}
	}
}
