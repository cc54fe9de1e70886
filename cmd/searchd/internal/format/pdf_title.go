package format

import (
	"regexp"
	"strings"
)

const (
	// untitled is that word in the languages of the common office programs.
	untitled = `untitled|unnamed|no title|unbenannt|ohne titel|sans titre|sans nom|sin t[ií]tulo|sem t[ií]tulo|senza titolo|senza nome|` +
		`naamloos|namnlös|bez tytułu|bez názvu|без названия|без имени|無題|名称未設定|无标题|未命名|제목 없음`
	// fileKind is what those programs call a new file.
	fileKind = `document|documento|dokument|документ|doc|spreadsheet|presentation|présentation|präsentation|presentación|presentazione|` +
		`apresentação|презентация|slide|folie|diapositive|diapositiva|workbook|classeur|feuille de calcul|hoja de cálculo`
	// thingKind is the like, but may also be a real title, as in "Form 16".
	thingKind = `drawing|design|diagram|form|notebook|project|page|sheet|book|mappe|libro|tabelle|publication|layout`
)

// placeholderTitle matches, in small letters, what programs write where the author gave no title.
var placeholderTitle = regexp.MustCompile(strings.Join([]string{
	// Untitled spreadsheet, Document sans titre, Untitled-1.
	`^(?:copy of )?(?:(?:` + fileKind + `|` + thingKind + `) )?(?:` + untitled + `)(?:e[rs]?)?(?: (?:` + fileKind + `|` + thingKind + `))?[ _-]*\(?\d*\)?$`,
	// Document1, Slide 1, New Document.
	`^(?:new |blank )?(?:` + fileKind + `) ?\d{0,2}$|^(?:` + thingKind + `)\d{1,2}$`,
	// PowerPoint Presentation, Présentation PowerPoint, Word Document.
	`^(?:new )?(?:microsoft )?(?:word|powerpoint|excel|pdf)[ -](?:` + fileKind + `)$`,
	`^(?:` + fileKind + `) (?:de |do |di |standard di )?(?:microsoft )?(?:word|powerpoint|excel|pdf)$`,
	// A printer driver gives the program and the file.
	`^microsoft (?:office )?(?:word|powerpoint|excel|outlook|visio) - `,
	`\.(?:docx?|dotx?|rtf|od[tspg]|xlsx?|pptx?|vsdx?|pub|pages|dvi|tex|pdf|e?ps|indd|qx[dp]|cdr|psd|dwg|fm|tmp|jpe?g|png|tiff?)$|^\S+\.(?:txt|md|html?)$`,
	`^(?:[a-z]:\\|file:/|about:blank$)`,
	`^[(<\[]?(?:anonymous|unknown|unspecified|none|null|n/a|title|(?:document|no slide) title|no job name|print|scan|scanned (?:document|image))[)>\]]?$`,
	`^[^\pL\pN]*$`,
}, "|"))

// statedTitle returns the title in a file's metadata, or "" for a placeholder.
func statedTitle(title string) string {
	if placeholderTitle.MatchString(strings.ToLower(strings.TrimSpace(title))) {
		return ""
	}
	return title
}
