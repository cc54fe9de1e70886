package vectors

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Point is a side's recall, and its median time for a query.
type Point struct {
	Recall       float64 `json:"recall"`
	Microseconds float64 `json:"microseconds"`
}

// Curves has the points of each family, by rising recall.
type Curves map[string][]Point

type panel struct {
	Title  string `json:"title"`
	Curves Curves `json:"curves"`
}

const (
	panelWidth, height       = 460, 530
	left, right, top, bottom = 64.0, 440.0, 36.0, 300.0
	leastRecall              = 0.88
)

// Each library has a colour, of a range that stays distinct for colour-blind readers.
var colours = map[string]string{
	"searchd": "#d55e00", "FAISS": "#0072b2", "rabitqlib": "#009e73", "ScaNN": "#cc79a7", "USearch": "#e69f00", "hnswlib": "#444444",
}

// dashes tell a library's families apart.
var dashes = map[string]string{
	"FAISS IVF RaBitQ FastScan": "8 3", "FAISS HNSW SQ8": "2 3", "FAISS HNSW flat": "8 3 2 3", "rabitqlib SymphonyQG": "2 3",
}

// panelsDir holds the last curves of each set at this scale. The picture lies beside it.
func (s *Set) panelsDir() string {
	return filepath.Join(s.env.Dir, "results", "recall"+strings.TrimPrefix(filepath.Base(s.dir), s.Name))
}

// ForgetPlot removes the set's curves, and the picture that shows them.
func (s *Set) ForgetPlot() error {
	return errors.Join(os.RemoveAll(filepath.Join(s.panelsDir(), s.Name+".json")), os.RemoveAll(s.panelsDir()+".svg"))
}

// Plot saves the set's curves, and draws them beside the last ones of the other sets.
// It returns the picture's path.
func (s *Set) Plot(curves Curves) (string, error) {
	dir := s.panelsDir()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if err := writeJSON(filepath.Join(dir, s.Name+".json"), panel{s.String(), curves}); err != nil {
		return "", err
	}
	saved, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
<title>Queries a second against recall@10, on one thread</title>
<rect width="100%%" height="100%%" fill="white"/>
`, panelWidth*len(saved), height)
	for i, file := range saved {
		var p panel
		if err := readJSON(filepath.Join(dir, file.Name()), &p); err != nil {
			return "", err
		}
		fmt.Fprintf(&svg, "<svg x=\"%d\" width=\"%d\" height=\"%d\">\n", i*panelWidth, panelWidth, height)
		p.draw(&svg)
		svg.WriteString("</svg>\n")
	}
	return dir + ".svg", os.WriteFile(dir+".svg", []byte(svg.String()+"</svg>\n"), 0o644)
}

func (p panel) draw(svg *strings.Builder) {
	slow, fast := math.Inf(1), 0.0
	for _, points := range p.Curves {
		for _, point := range points {
			slow, fast = min(slow, 0.8e6/point.Microseconds), max(fast, 1.25e6/point.Microseconds)
		}
	}
	x := func(recall float64) float64 { return left + (right-left)*(recall-leastRecall)/(1-leastRecall) }
	y := func(rate float64) float64 { return bottom - (bottom-top)*math.Log(rate/slow)/math.Log(fast/slow) }
	text := func(x, y float64, anchor, words string) {
		fmt.Fprintf(svg, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, html.EscapeString(words))
	}
	line := func(x1, y1, x2, y2 float64, stroke string) {
		fmt.Fprintf(svg, "<path d=\"M%.1f %.1fL%.1f %.1f\" %s/>\n", x1, y1, x2, y2, stroke)
	}
	const grid = `stroke="#ddd"`

	text((left+right)/2, 20, "middle", p.Title)
	text((left+right)/2, bottom+34, "middle", "recall@10")
	fmt.Fprintf(svg, "<text transform=\"translate(16 %g) rotate(-90)\" text-anchor=\"middle\">queries a second at the median, one thread</text>\n", (top+bottom)/2)
	for _, recall := range []float64{Low.Recall, Usual.Recall, High.Recall} {
		line(x(recall), top, x(recall), bottom, grid)
		text(x(recall), bottom+16, "middle", fmt.Sprintf("%.2f", recall))
	}
	for decade := 1.0; decade < fast; decade *= 10 {
		for _, rate := range []float64{decade, 2 * decade, 5 * decade} {
			if rate >= slow && rate <= fast {
				line(left, y(rate), right, y(rate), grid)
				text(left-6, y(rate)+4, "end", fmt.Sprint(rate))
			}
		}
	}
	for i, family := range slices.Sorted(maps.Keys(p.Curves)) {
		library, _, _ := strings.Cut(family, " ")
		stroke := fmt.Sprintf(`stroke="%s" stroke-width="2" stroke-dasharray="%s"`, colours[library], cmp.Or(dashes[family], "none"))
		legend, points := bottom+56+16*float64(i), p.Curves[family]
		line(left, legend-4, left+36, legend-4, stroke)
		text(left+42, legend, "start", family)
		for j, point := range points {
			px, py := x(point.Recall), y(1e6/point.Microseconds)
			fmt.Fprintf(svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n", px, py, colours[library])
			if j > 0 {
				line(x(points[j-1].Recall), y(1e6/points[j-1].Microseconds), px, py, stroke)
			}
		}
	}
}
