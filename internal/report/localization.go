package report

import (
	"html/template"
	"strings"
)

// Updates is the picture of the finding's localisation.
func (f shownFinding) Updates() (template.HTML, error) {
	var picture strings.Builder
	err := f.Localization.WriteSVG(&picture)
	// WriteSVG escapes every name.
	return template.HTML(picture.String()), err
}
