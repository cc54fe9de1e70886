package zipped

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"searchd/plugins/internal/ziptest"
)

func open(file []byte) (*Archive, error) {
	return Open(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), "an xyz")
}

// textOf returns that of the part "p".
func textOf(file []byte) (text string, err error) {
	a, err := open(file)
	if err != nil {
		return "", err
	}
	a.Walk("p", func(root Node) { text = root.Text() })
	return text, a.Err()
}

func part(content string) []byte { return ziptest.Parts{"p": content}.Zip() }

// stated returns an archive whose directory says what the header does of an empty part "p".
func stated(header zip.FileHeader) []byte {
	var file bytes.Buffer
	z := zip.NewWriter(&file)
	header.Name = "p"
	_, _ = z.CreateRaw(&header)
	_ = z.Close()
	return file.Bytes()
}

func compoundFile(stream string) []byte {
	file := make([]byte, 2048)
	copy(file, compoundMagic)
	file[sectorShiftAt], file[directoryAt] = 9, 1
	for i, c := range []byte(stream) {
		file[1024+128+2*i] = c
	}
	return file
}

func entries(count, nameSize int) []byte {
	parts := ziptest.Parts{"p": "<a/>"}
	for i := range count - 1 {
		parts[strings.Repeat("n", nameSize)+strconv.Itoa(i)] = ""
	}
	return parts.Zip()
}

func nested(depth int) []byte {
	return part(strings.Repeat("<a>", depth) + strings.Repeat("</a>", depth))
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if phrase == "" && err != nil || !strings.Contains(fmt.Sprint(err), phrase) {
		t.Errorf("the error is %v, want %q", err, phrase)
	}
}

func TestAFileThatCannotBeReadIsNamedWithItsCause(t *testing.T) {
	whole := part("<a>some text</a>")
	for name, c := range map[string]struct {
		file  []byte
		cause string
	}{
		"empty":             {nil, "it is empty"},
		"no zip":            {[]byte("id,text\n1,a\n"), "it is damaged, or is not an xyz; save it again"},
		"cut short":         {whole[:len(whole)-30], "damaged"},
		"a changed byte":    {bytes.Replace(whole, []byte("some"), []byte("same"), 1), "damaged"},
		"no such part":      {ziptest.Parts{"q": "<a/>"}.Zip(), "damaged"},
		"an empty part":     {part(""), "damaged"},
		"an unclosed tag":   {part("<a><b></a>"), "damaged"},
		"XML cut short":     {part("<a><b/>"), "damaged"},
		"a stray end tag":   {part("</a>"), "damaged"},
		"zip encryption":    {stated(zip.FileHeader{Flags: encryptedFlag}), "encrypted with a password"},
		"bzip2":             {stated(zip.FileHeader{Method: 12}), "zipped by a method"},
		"Office encryption": {compoundFile("EncryptedPackage"), "encrypted with a password"},
		"an old xls":        {compoundFile("Workbook"), "old binary .xls, .ppt or .doc under a new name"},
		"an old ppt":        {compoundFile("PowerPoint Document"), "old binary .xls, .ppt or .doc under a new name"},
		"only a signature":  {[]byte(compoundMagic), "it is encrypted, or is an old binary"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := textOf(c.file)
			wantError(t, err, c.cause)
		})
	}
}

func TestEachLimitHoldsOnBothSides(t *testing.T) {
	half := `<a b="` + strings.Repeat("x", maxToken/2) + `">`
	for name, c := range map[string]struct {
		within, beyond []byte
		limit          string
	}{
		"entries":   {entries(maxEntries, 1), entries(maxEntries+1, 1), "over 50000 files"},
		"directory": {entries(270, 60_000), entries(290, 60_000), "list of files is over 16 MiB"},
		"depth":     {nested(maxDepth), nested(maxDepth + 1), "nests over 256 deep"},
		"text":      {part("<a>" + strings.Repeat("x", maxToken-3) + "</a>"), part("<a>" + strings.Repeat("x", maxToken-2) + "</a>"), "over 4 MiB"},
		"open tags": {part("<a>" + half + "</a>" + half + "</a></a>"), part(half + half + "</a></a>"), "over 4 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := textOf(c.within)
			wantError(t, err, "")
			_, err = textOf(c.beyond)
			wantError(t, err, c.limit)
		})
	}
}

func TestAPartIsRefusedByItsStatedSize(t *testing.T) {
	for _, c := range []struct {
		size uint64
		walk func(*Archive, string, func(Node))
		want string
	}{
		// Within the limit, the part is read and found to be shorter than stated.
		{maxPart, (*Archive).Walk, "damaged"},
		{maxPart + 1, (*Archive).Walk, "unpacks to over 64 MiB"},
		{maxStreamedPart, (*Archive).Stream, "damaged"},
		{maxStreamedPart + 1, (*Archive).Stream, "unpacks to over 1024 MiB"},
	} {
		a, _ := open(stated(zip.FileHeader{UncompressedSize64: c.size}))
		c.walk(a, "p", func(Node) {})
		wantError(t, a.Err(), c.want)
	}
}

func TestAPartCountsTowardsTheWholeEachTimeItIsRead(t *testing.T) {
	a, _ := open(stated(zip.FileHeader{UncompressedSize64: maxStreamedPart}))
	for range maxUnpacked / maxStreamedPart {
		a.open("p", maxStreamedPart)
	}
	wantError(t, a.Err(), "")
	a.open("p", maxStreamedPart)
	wantError(t, a.Err(), "it unpacks to over 4 GiB")
}

func TestAllTextsShareOneLimit(t *testing.T) {
	a, _ := open(part(""))
	a.NewText().Write(strings.Repeat("x", maxText))
	wantError(t, a.Err(), "")
	a.NewText().Write("x")
	wantError(t, a.Err(), "over 32 MiB of text")
}

func TestXMLReadsAlikeInEveryUnicodeForm(t *testing.T) {
	const source = `<?xml version="1.0" encoding="UTF-16"?><a>żó<![CDATA[<ł>]]><!-- no -->&amp;&#x77;</a>`
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(source)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(source)
	for _, content := range []string{source, "\ufeff" + source, little, big} {
		text, err := textOf(part(content))
		wantError(t, err, "")
		ziptest.Equal(t, "the text", text, "żó<ł>&w")
	}
}

func TestAnAddressFindsItsPartHoweverItIsWritten(t *testing.T) {
	for _, name := range []string{"xl/a b/Sheet.xml", "xl/a%20b/Sheet.xml", `xl\a b\Sheet.xml`, "/xl/a b/Sheet.xml"} {
		a, _ := open(ziptest.Parts{name: ""}.Zip())
		for _, address := range []string{"a b/Sheet.xml", "/xl/a b/Sheet.xml", "../xl/./a%20b/sheet.XML#top", `a b\Sheet.xml`} {
			if !a.Has(Resolve("xl/book.xml", address)) {
				t.Errorf("%q does not find %q", address, name)
			}
		}
	}
}

func TestSkipUnparsedEndsWhereSkipDoes(t *testing.T) {
	a, _ := open(part(`<r><t:a><b><t:a x="1"><t:ab/><t:a/></t:a>` + strings.Repeat(" ", 2*bufferSize) + `</b></t:a ><t:a/><c/></r>`))
	var names []string
	a.Walk("p", func(root Node) {
		for n := range root.Children() {
			names = append(names, n.Name)
			for range n.Children() {
				break
			}
			n.SkipUnparsed()
		}
	})
	wantError(t, a.Err(), "")
	ziptest.Equal(t, "the list of children", strings.Join(names, " "), "a a c")
}

func TestARaisedNumberIsPartedFromAWordButNotFromAUnit(t *testing.T) {
	a, _ := open(part(""))
	for _, c := range [][3]string{{"Total", "1", "Total 1"}, {"2019", "2", "2019 2"}, {"5 km", "2", "5 km2"}, {"101", "st", "101st"}, {"", "1", "1"}} {
		text := a.NewText()
		text.Write(c[0])
		text.WriteRaised(c[1])
		ziptest.Equal(t, "the text", text.String(), c[2])
	}
}

func TestAStatedTimeComparesAsBytesOrIsDropped(t *testing.T) {
	for stated, want := range map[string]string{
		"2026-03-01T10:30:00+01:00": "2026-03-01T09:30:00Z", "2026-03-01T09:30:00.123456789": "2026-03-01T09:30:00",
		" 2026-03-01 ": "2026-03-01", "1851": "1851", "0101-01-01T00:00:00+00:00": "", "2013-01-27T09:15:58Z": "", "March": "",
	} {
		ziptest.Equal(t, stated, StatedTime(stated), want)
	}
}
