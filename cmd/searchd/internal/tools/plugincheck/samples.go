package plugincheck

import "strings"

const prose = "The kettle stands by the window. It boils in four minutes, and whistles when it does.\n"

// defaultSample stands in where the user gives no sample.
var defaultSample = Sample{"sample.txt", "text/plain", strings.Repeat("# Tea\n\n1. Water\nAda: "+strings.Repeat(prose, 6)+"\n", 100)}

// oddSamples returns valid texts that plugins tend to trip on. Some are made from like,
// so that they reach the code for the plugin's own format, and all have its name.
func oddSamples(like Sample) (labels []string, samples []Sample) {
	head := strings.ToValidUTF8(like.Text[:min(len(like.Text), 16<<10)], "")
	for _, o := range [][2]string{
		{"an empty text", ""},
		{"white space alone", " \t\r\n\n\f \n"},
		{"one letter", "x"},
		{"CRLF and a byte order mark", "\ufeff" + strings.ReplaceAll(head, "\n", "\r\n")},
		{"CR alone", strings.ReplaceAll(head, "\n", "\r")},
		{"a text cut short", strings.ToValidUTF8(head[:len(head)/2], "")},
		{"a text given twice", head + "\n" + head},
		{"letters of several bytes", strings.NewReplacer("e", "é", "a", "語", "o", "🙂").Replace(head)},
		{"control characters", strings.NewReplacer("e", "\x00", "a", "\x1b", "t", "\f").Replace(head)},
		{"quotes and backslashes", strings.NewReplacer("e", `"`, "a", `\`).Replace(head)},
		{"very long lines", strings.Replace(head, "\n", strings.Repeat(" and ü", 8000)+"\n", 6)},
		{"a word of 100 kB", strings.Repeat("x", 100_000)},
		{"Japanese with no spaces", strings.Repeat("検索は速い", 8000)},
		{"joined emoji and accents", strings.Repeat("👩‍👩‍👧e\u0301", 2000)},
		{"60,000 short lines", strings.Repeat("a\n\n", 60_000)},
		{"4 MB of prose", strings.Repeat(prose, 4_000_000/len(prose))},
	} {
		labels, samples = append(labels, o[0]), append(samples, Sample{like.Name, like.MediaType, o[1]})
	}
	return labels, samples
}
