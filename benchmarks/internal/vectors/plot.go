package vectors

import (
	"fmt"
	"html"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// A Curve is one family's recall against its speed.
type Curve struct {
	Family string  `json:"family"`
	Points []Point `json:"points"`
}

type panel struct {
	Title  string  `json:"title"`
	Curves []Curve `json:"curves"`
}

const (
	panelWidth, height       = 460, 440
	left, right, top, bottom = 64.0, 440.0, 36.0, 300.0
	leastRecall              = 0.8
)

// These colours stay distinct for colour-blind readers.
var colours = []string{"#d55e00", "#0072b2", "#009e73", "#cc79a7", "#444444"}

// Plot saves the set's curves, and draws them beside the last ones of the other sets.
// It returns the picture's path.
func (s *Set) Plot(curves []Curve) (string, error) {
	dir := filepath.Join(s.env.Dir, "results", "recall"+strings.TrimPrefix(filepath.Base(s.dir), s.Name))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	title := fmt.Sprintf("%s: %d vectors, %d dimensions", s.Name, s.Count, s.Dimensions)
	if err := writeJSON(filepath.Join(dir, s.Name+".json"), panel{title, curves}); err != nil {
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
	for _, c := range p.Curves {
		for _, point := range c.Points {
			slow, fast = min(slow, 0.8e6/point.Microseconds), max(fast, 1.25e6/point.Microseconds)
		}
	}
	x := func(recall float64) float64 { return left + (right-left)*(recall-leastRecall)/(1-leastRecall) }
	y := func(rate float64) float64 { return bottom - (bottom-top)*math.Log(rate/slow)/math.Log(fast/slow) }
	text := func(x, y float64, anchor, words string) {
		fmt.Fprintf(svg, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, html.EscapeString(words))
	}
	line := func(x1, y1, x2, y2 float64, colour string, width int) {
		fmt.Fprintf(svg, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"%d\"/>\n", x1, y1, x2, y2, colour, width)
	}

	text((left+right)/2, 20, "middle", p.Title)
	text((left+right)/2, bottom+34, "middle", "recall@10")
	fmt.Fprintf(svg, "<text transform=\"translate(16 %g) rotate(-90)\" text-anchor=\"middle\">queries a second, one thread</text>\n", (top+bottom)/2)
	for _, recall := range []float64{leastRecall, 0.85, 0.9, TargetRecall, 1} {
		line(x(recall), top, x(recall), bottom, "#ddd", 1)
		text(x(recall), bottom+16, "middle", fmt.Sprintf("%.2f", recall))
	}
	for decade := 1.0; decade < fast; decade *= 10 {
		for _, rate := range []float64{decade, 2 * decade, 5 * decade} {
			if rate >= slow && rate <= fast {
				line(left, y(rate), right, y(rate), "#ddd", 1)
				text(left-6, y(rate)+4, "end", fmt.Sprint(rate))
			}
		}
	}
	for i, c := range p.Curves {
		colour, legend := colours[i%len(colours)], bottom+56+16*float64(i)
		line(left, legend-4, left+24, legend-4, colour, 2)
		text(left+30, legend, "start", c.Family)
		// An inner picture clips what lies left of the axis.
		fmt.Fprintf(svg, "<svg x=\"%g\" width=\"%d\" height=\"%d\" viewBox=\"%[1]g 0 %[2]d %[3]d\">\n", left, panelWidth, height)
		for j, point := range c.Points {
			px, py := x(point.Recall), y(1e6/point.Microseconds)
			fmt.Fprintf(svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n", px, py, colour)
			if j > 0 {
				line(x(c.Points[j-1].Recall), y(1e6/c.Points[j-1].Microseconds), px, py, colour, 2)
			}
		}
		svg.WriteString("</svg>\n")
	}
}
