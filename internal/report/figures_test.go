package report

import (
	"strings"
	"testing"

	"edrbench/internal/store"
)

func TestTheTableShowsWhereTestsFailedAndNotTheEdgeOfTheSpace(t *testing.T) {
	// Every failure has t_end -50 and every pass -2000, so the rule is open up to the edge at 10.
	page := story{passes: 40, failures: 40, end: store.EndTrials}.write(t, HTML)
	_, row, _ := strings.Cut(strings.ReplaceAll(page, `<td class="n">`, " "), "<tr><td>t_end ")
	row, _, _ = strings.Cut(row, "</tr>")
	if cells := strings.Fields(row); len(cells) != 4 || cells[0] != "-50" || cells[1] != "-50" || cells[3] != "60" {
		t.Errorf("the row of t_end is %q", row)
	}
}
