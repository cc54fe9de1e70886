package superscript

import (
	"strings"
	"testing"
)

func TestAMarkIsSetApartAndAPowerOrAnEndingIsNot(t *testing.T) {
	for text, want := range map[string]string{
		"Yunnan^3": "Yunnan³", "the UK^2": "the UK²", "in 1990^12": "in 1990¹²", "1990.^3": "1990.³", "tea^4,5": "tea⁴,⁵", "10^6": "10⁶",
		"Kenya^a": "Kenya a", "Kenya.^a": "Kenya. a", "1990^b": "1990 b", "Acme^TM": "Acme TM", "tea^iv": "tea iv", "tea^†": "tea†", "^1": "¹",
		"5 m^2": "5 m2", "5km^2": "5km2", "cm^3 ": "cm3 ", "farm^2": "farm²", "plan B^12": "plan B¹²",
		"1^st": "1st", "22^ND": "22ND", "2^ème": "2ème", "1^er": "1er", "1.^o": "1.o", "XIX^e": "XIXe", "M^me": "Mme",
	} {
		before, raised, _ := strings.Cut(text, "^")
		if got := before + Spell(before, raised); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
