package pdf

import (
	"strings"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/pdftest"
)

type drawing = pdftest.Drawing

func pageOf(t *testing.T, d drawing) Page {
	t.Helper()
	doc, err := Read(t.Context(), strings.NewReader(pdftest.Drawn(t, d)), 1<<20)
	check.NoError(t, err)
	return doc.Pages[0]
}

// checkTexts has the text that each drawing must give as its key.
func checkTexts(t *testing.T, drawings map[string]drawing) {
	t.Helper()
	for want, d := range drawings {
		if got := pageOf(t, d).Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// scripts draws what is between ^ and | as a superscript, and between _ and | as a subscript.
func scripts(text string) drawing {
	return drawing{Content: "(" + strings.NewReplacer("^", ")Tj /F 8 Tf 4 Ts (", "_", ")Tj /F 8 Tf -2 Ts (", "|", ")Tj /F 12 Tf 0 Ts (").Replace(text) + ")Tj"}
}

func TestANoteMarkIsNoPartOfItsWord(t *testing.T) {
	checkTexts(t, map[string]drawing{
		"Tea from Yunnan³ is dark.": scripts("Tea from Yunnan^3| is dark."),
		"Assam¹²,¹³ and Kenya a.":   scripts("Assam^12,13| and Kenya^a|."),
		"in 1990², or 1991.³":       scripts("in 1990^2|, or 1991.^3|"),
		"¹ University of Leeds":     scripts("^1|University of Leeds"),
		"turned Yunnan³":            {Content: "0 1 -1 0 300 300 Tm " + scripts("turned Yunnan^3|").Content},
		"scaled Yunnan³":            {Content: "/F 1 Tf 12 0 0 12 50 700 Tm (scaled Yunnan)Tj 8 0 0 8 128.1 704 Tm (3)Tj"},
	})
}

func TestAPowerAnEndingAndASubscriptStayInTheirWord(t *testing.T) {
	checkTexts(t, map[string]drawing{
		"5 m2 of land":    scripts("5 m^2| of land"),
		"the 21st of May": scripts("the 21^st| of May"),
		"1st prize":       scripts("1^st| prize"),
		"H2O and CO2":     scripts("H_2|O and CO_2|"),
		"sha256 and 3D":   scripts("sha256 and 3D"),
	})
}

func TestAnAccentJoinsTheLetterThatItIsDrawnOver(t *testing.T) {
	const glyphs = "1/dotlessi 4/caron/hungarumlaut/ring/breve 14/ogonek"
	checkTexts(t, map[string]drawing{
		"Zürich":    {Content: `[(Z) -111 (\250) 444 (urich)]TJ`},
		"café noir": {Content: `[(cafe) 444 (\264) -111 ( noir)]TJ`},
		"crème":     {Content: "[(cr) -111 (`) 444 (eme)]TJ"},
		"São":       {Content: `[(S) -111 (\230) 444 (ao)]TJ`},
		"François":  {Content: `[(Fran) -83 (\270) 416 (cois)]TJ`},
		"naïve":     {Content: `[(na) 27 (\250) 305 (\001ve)]TJ`, Differences: glyphs},
		"Dvořák":    {Content: `[(Dvo\004) 333 (r) -111 (\264) 444 (ak)]TJ`, Differences: glyphs},
		"Erdős":     {Content: `[(Erd) -111 (\005) 444 (os)]TJ`, Differences: glyphs},
		"Gödel":     {Content: `[(G) -111 (\250) 444 (odel)]TJ`, ToUnicode: "<A8> <0308>"},
		// TeX raises the accent of a capital.
		"the École Normale": {Content: `(the )Tj 22 3 Td (\264)Tj -2 -3 Td (Ecole Normale)Tj`},
	})
}

func TestAnAccentBesideALetterIsLeftAlone(t *testing.T) {
	checkTexts(t, map[string]drawing{"it´s `ill` a^i ~l 5°l": {Content: "(it\\264s `ill` a^i ~l 5\\260l)Tj"}})
}

func TestALigatureIsSpeltOutHoweverItsFontMapsIt(t *testing.T) {
	const words, want = `(o\001er \002nd \003ow e\004cient wa\005e)Tj`, "offer find flow efficient waffle"
	for name, d := range map[string]drawing{
		"usual names":        {Content: words, Differences: "1/ff/fi/fl/ffi/ffl"},
		"names of parts":     {Content: words, Differences: "1/f_f/f_i/f_l/f_f_i/f_f_l"},
		"printable codes":    {Content: `(o!er "nd #ow e$cient wa%e)Tj`, Differences: "33/f_f/f_i/f_l/f_f_i/f_f_l"},
		"presentation forms": {Content: words, ToUnicode: "<01> <FB00>\n<02> <FB01>\n<03> <FB02>\n<04> <FB03>\n<05> <FB04>"},
		"private characters": {Content: words, ToUnicode: "<01> <E000>\n<02> <E001>\n<03> <E002>\n<04> <E003>\n<05> <E004>"},
		"OT1":                {Content: `(o\013er \014nd \015ow e\016cient wa\017e)Tj`},
		"T1":                 {Content: `(o\033er \034nd \035ow e\036cient wa\037e)Tj`},
		"mapped to nothing": {Content: `(o!er "nd #ow e$cient wa%e)Tj`, Differences: "33/ff/fi/fl/ffi/ffl",
			ToUnicode: "<21> <0000>\n<22> <0000>\n<23> <0000>\n<24> <0000>\n<25> <0000>"},
	} {
		if got := pageOf(t, d).Text; got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestWhatKnownWordsSayOfALigatureHoldsForTheOthers(t *testing.T) {
	checkTexts(t, map[string]drawing{
		"first Delfi":        {Content: `(!rst Del!)Tj`, Differences: "33/f_i"},
		"information Martin": {Content: `(informa!on Mar!n)Tj`, Differences: "33/t_i"},
		"Pfifferling finden": {Content: `(P\014\013erling \014nden)Tj`},
		"specific":           {Content: `(speciWc)Tj`, Differences: "87/f_i"},
	})
}

func TestAGlyphThatMakesNoKnownWordIsNoLigature(t *testing.T) {
	checkTexts(t, map[string]drawing{
		"o! sta!":  {Content: `(o! sta!)Tj`},
		"Zug!spit": {Content: `(Zug!spit)Tj`, Differences: "33/ornament"},
	})
}

func TestLamAlefIsInOrderAndAlefLamStaysSo(t *testing.T) {
	// The glyphs are drawn from the left, so a word's last letter comes first.
	arabic := func(ligature, glyphs string) drawing {
		return drawing{Content: "(" + glyphs + ")Tj", ToUnicode: "<61> <0627>\n<6C> <0644>\n<6D> <0645>\n<73> <0633>\n<78> <" + ligature + ">"}
	}
	checkTexts(t, map[string]drawing{
		"سلام":   arabic("06440627", "mxs"),
		"السلام": arabic("06440627", "mxsla"),
		"الأم":   arabic("06440623", "mxa"),
		"الإسم":  arabic("06440625", "msxa"),
		"لآل":    arabic("06440622", "lx"),
		"سالم":   arabic("06440627", "mlas"),
		"ملام":   arabic("FEFC", "mxm"),
		"سلم":    arabic("06440645", "xs"),
		"الله":   arabic("0627064406440647", "x"),
	})
}

func TestAHyphenAtTheEndOfALineIsKeptWithItsBreak(t *testing.T) {
	const soft = "<7E> <00AD>"
	checkTexts(t, map[string]drawing{
		"refrig-\nerator": {Content: "(refrig-)Tj T* (erator)Tj"},
		"ket-\ntle":       {Content: "(ket~)Tj T* (tle)Tj", ToUnicode: soft},
		"well-known ket-": {Content: "(well~known ket~)Tj", ToUnicode: soft},
	})
}

func TestACharacterOutsideTheBasicPlaneMovesNoRepair(t *testing.T) {
	d := scripts("~ Yunnan^3|")
	d.ToUnicode = "<7E> <D835DC00>"
	checkTexts(t, map[string]drawing{"𝐀 Yunnan³": d})
}

func TestAPageHasWhatWasFilledInOrTypedOntoIt(t *testing.T) {
	const widget = "<</Subtype/Widget/Rect[0 0 9 9]"
	for name, c := range map[string]struct {
		annotations  []string
		fields, want string
	}{
		"text":            {[]string{widget + "/FT/Tx/T(a)/V<FEFF005A00FC0072>>>"}, "10 0 R", "Zür"},
		"inherited":       {[]string{widget + "/Parent 11 0 R>>", "<</FT/Tx/T(a)/V(Oban)/Kids[10 0 R]>>"}, "11 0 R", "Oban"},
		"unlisted":        {[]string{widget + "/FT/Tx/T(a)/V(Oban)>>"}, "", "Oban"},
		"choice":          {[]string{widget + "/FT/Ch/Ff 131072/T(a)/Opt[[(1)(Oban)][(2)(Mull)]]/V(2)>>"}, "10 0 R", "Mull"},
		"typed choice":    {[]string{widget + "/FT/Ch/Ff 393216/T(a)/Opt[(Oban)]/V(Skye)>>"}, "10 0 R", "Skye"},
		"several choices": {[]string{widget + "/FT/Ch/Ff 2097152/T(a)/Opt[(Oban)(Mull)(Skye)]/V[(Oban)(Skye)]>>"}, "10 0 R", "Oban, Skye"},
		"free text":       {[]string{"<</Subtype/FreeText/Rect[0 0 9 9]/Contents(Paid)>>"}, "", "Paid"},
		"check box":       {[]string{widget + "/FT/Btn/T(a)/V/Yes>>"}, "10 0 R", ""},
		"hidden":          {[]string{widget + "/F 2/FT/Tx/T(a)/V(secret)>>"}, "10 0 R", ""},
		"password":        {[]string{widget + "/FT/Tx/Ff 8192/T(a)/V(secret)>>"}, "10 0 R", ""},
		"lone password":   {[]string{widget + "/FT/Tx/Ff 8192/T(a)/V(secret)>>"}, "", ""},
	} {
		if got := strings.Join(pageOf(t, drawing{Annotations: c.annotations, Fields: c.fields}).Entries, "|"); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAFieldsValueCountsTowardsTheLimitOnText(t *testing.T) {
	file := pdftest.Drawn(t, drawing{Annotations: []string{"<</Subtype/Widget/FT/Tx/T(a)/V(Oban)>>"}, Fields: "10 0 R"})
	_, err := Read(t.Context(), strings.NewReader(file), 3)
	check.Equal(t, err, ErrTooLong)
}

func FuzzAnyDrawingIsRepairedWithoutAPanic(f *testing.F) {
	if !testing.Short() {
		// The fuzzer would take the time to compile PDFium for a hang.
		check.Must(load(f.Context()))
	}
	f.Add(scripts(`^1|a\014b^2,3|-`).Content + ` T* [(\250) 444 (u l\002~x)]TJ`)
	f.Fuzz(func(t *testing.T, content string) {
		file := pdftest.Drawn(t, drawing{Content: content, ToUnicode: "<78> <06440627>\n<7E> <00AD>"})
		doc, _ := read(t.Context(), strings.NewReader(file), 1<<20, 1e8)
		for _, page := range doc.Pages {
			if strings.ContainsFunc(page.Text, func(r rune) bool { return r >= firstStandIn || r == lineEndHyphen || r == unknown }) {
				t.Errorf("got %q", page.Text)
			}
		}
	})
}
