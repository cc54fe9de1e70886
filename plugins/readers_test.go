package plugins_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"searchd/host"
	"searchd/plugins/sdk"
)

// An output has a line for each thing that a reader hands over.
type output []string

func (o *output) Document(d host.Document) error {
	*o = append(*o, fmt.Sprintf("%s|%s|%s|%s|%v|%s", d.ID, d.MediaType, d.Title, d.At, d.Fields, d.Text))
	return nil
}

func (o *output) Attachment(a host.Attachment) error {
	*o = append(*o, fmt.Sprintf("%s/%s|%s|%s", a.DocumentID, a.Name, a.At, a.Content))
	return nil
}

func (o *output) Note(line string) { *o = append(*o, "note|"+line) }

// A reader runs a module in the real host.
type reader func(content string) (output, error)

func loadReader(t *testing.T, plugin host.Plugin) reader {
	t.Helper()
	r, err := hostOf(t, plugin).Reader("it")
	if err != nil {
		t.Fatal(err)
	}
	return func(content string) (out output, err error) {
		err = r.Read(t.Context(), host.File{Content: io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))}, &out)
		return out, err
	}
}

func (r reader) want(t *testing.T, content string, want ...string) {
	t.Helper()
	got, err := r(content)
	if err != nil || len(got) != len(want) {
		t.Errorf("%.60q gave %d things and %v, want %d", content, len(got), err, len(want))
		return
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("%.60q gave\n%.400q, want\n%.400q", content, got[i], want[i])
			return
		}
	}
}

func (r reader) wantError(t *testing.T, content, part string) {
	t.Helper()
	_, err := r(content)
	wantError(t, err, part)
}

func (r reader) wantDeclined(t *testing.T, contents ...string) {
	t.Helper()
	for _, content := range contents {
		if _, err := r(content); !errors.Is(err, host.ErrDeclined) {
			t.Errorf("%.60q gave %v", content, err)
		}
	}
}

func TestANewReaderMakesADocumentOfEachCard(t *testing.T) {
	inEachLanguage(t, "reader", languages, func(t *testing.T, p project) {
		cards, sample := loadReader(t, host.Plugin{Module: p.build(t)}), read(t, p.dir, "sample.cards")
		p.passesItsOwnTests(t)
		for _, saved := range []string{sample, strings.TrimSpace(sample), "\ufeff" + strings.ReplaceAll(sample+"\n", "\n", "\r\n")} {
			cards.want(t, saved,
				"2|text/plain|The kettle||map[author:Ada topic:kitchen]|Descale it with vinegar once a month.",
				"3|text/plain|The hedge||map[author:Bo topic:garden]|Cut it in August, after the birds have left.",
				"4|text/plain|The pond||map[author:Ada topic:garden]|Break the ice with a pan of hot water.")
		}
		cards.wantDeclined(t, "", "CARDS 12\n", "Dear Ada,\n", strings.Repeat("\xff", 100_000))
		cards.wantError(t, "CARDS 1\na|b|c\n", "is no card")

		// These lines cross the ends of several buffers.
		long, want := []string{"CARDS 1"}, []string{}
		for number := 2; number < 700; number++ {
			text := strings.Repeat("é|", number)
			long, want = append(long, "a|b|c|"+text), append(want, fmt.Sprint(number, "|text/plain|c||map[author:a topic:b]|", text))
		}
		cards.want(t, strings.Join(long, "\r\n"), want...)
	})
}

// probeInGo is what the readers in testdata/probes must give, as the Go SDK has it.
func probeInGo(text string) (out []string) {
	result, _ := sdk.TryReader(func(f *sdk.InputFile) error {
		f.Note(text)
		f.SetTitle(text)
		f.SetField("text", text)
		f.Heading(0, text)
		f.Paragraph(text)
		f.PageBreak()
		f.Heading(9, text)
		return nil
	}, sdk.FileTrial{})
	d := result.Documents[0]
	return []string{
		"note|" + result.Notes[0],
		"a/copy.bin|2026-03-01|" + text,
		fmt.Sprintf("a|%s|%s|2026-03-01|map[seen:true text:%s]|%s", sdk.Pages, d.Title, d.Fields["text"], d.Text),
	}
}

// shout stands in for an OCR service.
func shout(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch string(body) {
	case "post too much":
		w.Header().Set("Reason", "out of credit")
		http.Error(w, "out of credit", http.StatusPaymentRequired)
	case "post and lose the end":
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "the start")
	default:
		fmt.Fprint(w, r.Header.Get("Language"), ": ", strings.ToUpper(string(body)))
	}
}

func TestEachSDKWritesWhatTheGoSDKDoesAndCallsAService(t *testing.T) {
	inEachLanguage(t, "reader", languages[1:], func(t *testing.T, p project) {
		service := httptest.NewServer(http.HandlerFunc(shout))
		defer service.Close()
		probe := loadReader(t, host.Plugin{
			Module: p.buildProbe(t), Options: map[string]string{"url": service.URL}, AllowHosts: []string{service.Listener.Addr().String()},
		})
		for _, text := range []string{
			"", " \n", "Tea", " # one\n# two\r# three\r\n\r\n#four\f# five \t six\n", strings.Repeat("a\n#", 300),
			"a\xffb\xc3", "a" + strings.Repeat("é", 1100), "ab" + strings.Repeat("語🙂", 400), strings.Repeat("x", 1024),
		} {
			probe.want(t, text, probeInGo(text)...)
		}
		// The SDKs differ in how many U+FFFD stand for several such bytes, but the host takes what each gives.
		if _, err := probe("\xc0\x80 \xe0\x9f\xbf \xed\xa0\x80 \xf0\x8f\xbf\xbf \xf4\x90\x80\x80 \xf0\x9f\x99"); err != nil {
			t.Error(err)
		}
		page := "post" + strings.Repeat(" thé", 5000)
		probe.want(t, page, "|text/plain|||map[]|en: "+strings.ToUpper(page))
		probe.wantError(t, "post too much", "out of credit")
		probe.wantError(t, "post and lose the end", "EOF")
	})
}

// logEntry is one of a field recorder's log.
func logEntry(seconds uint32, tenths int16, station, remark, fileName, file string) []byte {
	entry := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint32(nil, seconds), uint16(tenths))
	for _, text := range []string{station, remark, fileName} {
		entry = append(binary.LittleEndian.AppendUint16(entry, uint16(len(text))), text...)
	}
	return slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(len(entry)+len(file))), entry, []byte(file))
}

func TestTheFieldLogExampleMakesADocumentOfEachEntry(t *testing.T) {
	t.Parallel()
	logs := loadReader(t, host.Plugin{Module: buildExample(t, "fieldlog"), Memory: 4 << 20})
	log := "FLOG\x01" + string(logEntry(1772355600, 125, "Weir", "A heron.", "", "")) +
		string(logEntry(1772359200, -5, "Mill", "Ice.", "count.txt", "Nine coots."))
	logs.want(t, log,
		"1|text/plain|Weir|2026-03-01T09:00:00Z|map[celsius:12.5 station:Weir]|A heron.",
		"2/count.txt|2026-03-01T10:00:00Z|Nine coots.",
		"2|text/plain|Mill|2026-03-01T10:00:00Z|map[celsius:-0.5 station:Mill]|Ice.")
	logs.wantError(t, log[:len(log)-1], "entry 2 is cut short")
	logs.wantDeclined(t, "", "FLAG\x01")

	largerThanMemory := "FLOG\x01" + strings.Repeat(string(logEntry(0, 0, "Weir", strings.Repeat("x", 10_000), "", "")), 1000)
	if out, err := logs(largerThanMemory); err != nil || len(out) != 1000 {
		t.Errorf("a long log gave %d documents and %v", len(out), err)
	}
}
