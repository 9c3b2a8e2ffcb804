package boxed

import (
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"edrbench/internal/region/boxes"
)

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// unit is empty for a further parameter, whose unit the scenario does not say.
func unit(axis *boxes.Axis) string {
	if axis.Timed() {
		return " ms"
	}
	return ""
}

func wordCategories(c *boxes.Condition) string {
	var words []string
	for _, category := range c.Categories() {
		words = append(words, strconv.Itoa(category))
	}
	return english.WordSeries(words, "or")
}

// wordCondition says "about" of bounds that are blurred, or uncertain by more than a rig's usual
// timing error or its like on another axis.
func wordCondition(c *boxes.Condition, uncertainty [2]float64, edges [2]boxes.Edge) string {
	if c.Nominal {
		return c.Name + " is " + wordCategories(c)
	}
	sharp := 5.0
	if !c.Timed() {
		sharp = c.Span() / 250
	}
	about := ""
	if max(uncertainty[0], uncertainty[1], edges[0].Blur, edges[1].Blur) > sharp {
		about = "about "
	}
	var words string
	switch {
	case !c.HasLo():
		words = "at most " + about + number(c.Hi)
	case !c.HasHi():
		words = "at least " + about + number(c.Lo)
	case c.Lo == c.Hi:
		words = about + number(c.Lo)
	default:
		words = "from " + about + number(c.Lo) + " to " + number(c.Hi)
	}
	words = c.Name + " is " + words + unit(c.Axis)
	if edges[0].Blur > sharp {
		words += " (not always below " + number(c.Rounded(c.Lo+edges[0].Blur)) + ")"
	}
	if edges[1].Blur > sharp {
		words += " (not always above " + number(c.Rounded(c.Hi-edges[1].Blur)) + ")"
	}
	return words
}

func wordRule(tentative bool, failures, passes int, conditions []string) string {
	verb := "fails"
	if tentative {
		verb = "may fail"
	}
	// A stray pass does not make a defect intermittent.
	if total := failures + passes; passes > 1 && 20*passes > total {
		verb += fmt.Sprintf(" in %d%% of tests", (100*failures+total/2)/total)
	}
	if len(conditions) == 0 {
		return verb + " whatever the parameters"
	}
	rule := verb + " when " + english.WordSeries(conditions, "and")
	if len(conditions) == 1 {
		rule += ", whatever the other parameters"
	}
	return rule
}

func wordExtent(box boxes.Box) string {
	var words []string
	for _, c := range box {
		if c.Nominal {
			words = append(words, c.Name+" "+wordCategories(&c))
		} else {
			words = append(words, c.Name+" "+number(c.Lo)+" to "+number(c.Hi)+unit(c.Axis))
		}
	}
	return english.WordSeries(words, "and")
}

func wordScattered(failures int) string {
	if failures == 1 {
		return "fails at one point; one failure does not show which parameters matter"
	}
	return fmt.Sprintf("fails at %d points that no rule was found for; they do not show which parameters matter", failures)
}
