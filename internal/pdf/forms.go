package pdf

import "strings"

// These are the numbers of PDFium's interface, and the flags of the PDF standard.
const (
	freeTextAnnotation, widgetAnnotation = 3, 20
	comboBox, listBox, textField         = 4, 5, 6
	unlistedField                        = -1
	hiddenFlags                          = 1<<1 | 1<<5
	passwordFlag                         = 1 << 13
)

// entries returns the values of a page's form fields, and the text that was typed onto it. Both
// are annotations, which are no part of a page's content.
func (x *extraction) entries(page int) (entries []string) {
	for i, count := 0, x.call("FPDFPage_GetAnnotCount", page); i < count && x.err == nil && x.room >= 0; i++ {
		annotation := x.call("FPDFPage_GetAnnot", page, i)
		if text := strings.TrimSpace(x.entry(annotation)); text != "" {
			entries = append(entries, text)
		}
		x.call("FPDFPage_CloseAnnot", annotation)
	}
	return entries
}

func (x *extraction) entry(annotation int) string {
	kind := x.call("FPDFAnnot_GetSubtype", annotation)
	switch {
	case kind != freeTextAnnotation && kind != widgetAnnotation, x.call("FPDFAnnot_GetFlags", annotation)&hiddenFlags != 0:
		return ""
	case kind == freeTextAnnotation:
		return x.stringValue(annotation, "Contents")
	}
	return x.fieldValue(annotation)
}

func (x *extraction) fieldValue(widget int) string {
	x.loadForm()
	switch x.call("FPDFAnnot_GetFormFieldType", x.form, widget) {
	case comboBox, listBox:
		if labels := x.chosenLabels(widget); labels != "" {
			return labels
		}
		// A combo box may be typed in.
		return x.property("FPDFAnnot_GetFormFieldValue", x.form, widget)
	case textField:
		if x.call("FPDFAnnot_GetFormFieldFlags", x.form, widget)&passwordFlag == 0 {
			return x.property("FPDFAnnot_GetFormFieldValue", x.form, widget)
		}
	case unlistedField:
		// Programs that merge PDFs often keep the fields, and lose the document's list of them.
		if kind := x.stringValue(widget, "FT"); (kind == "Tx" || kind == "Ch") && !x.isUnlistedPassword(widget) {
			return x.stringValue(widget, "V")
		}
	}
	return ""
}

// loadForm gives PDFium an FPDF_FORMFILLINFO of version 1 without callbacks, so no script can run.
func (x *extraction) loadForm() {
	if x.form == 0 {
		info := [256]byte{1}
		x.form = x.call("FPDFDOC_InitFormFillEnvironment", x.file, x.put(info[:]))
	}
}

// chosenLabels returns what the reader sees of a choice, whose value may be only a code.
func (x *extraction) chosenLabels(widget int) string {
	var labels []string
	for i, count := 0, x.call("FPDFAnnot_GetOptionCount", x.form, widget); i < count && x.err == nil; i++ {
		if x.call("FPDFAnnot_IsOptionSelected", x.form, widget, i) != 0 {
			labels = append(labels, x.property("FPDFAnnot_GetOptionLabel", x.form, widget, i))
		}
	}
	return strings.Join(labels, ", ")
}

func (x *extraction) isUnlistedPassword(widget int) bool {
	key := x.put([]byte("Ff\x00"))
	defer x.call("free", key)
	return x.call("FPDFAnnot_GetNumberValue", widget, key, x.results) != 0 && int(x.float(0))&passwordFlag != 0
}

func (x *extraction) stringValue(annotation int, name string) string {
	key := x.put([]byte(name + "\x00"))
	defer x.call("free", key)
	return x.property("FPDFAnnot_GetStringValue", annotation, key)
}
