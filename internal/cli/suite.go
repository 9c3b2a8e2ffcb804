package cli

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/spf13/cobra"

	"edrbench/internal/app"
	"edrbench/internal/input"
	"edrbench/internal/store"
	"edrbench/internal/suite"
)

type suiteOptions struct {
	suite.Options
	source            suite.Source
	dataset, features string
	useSurrogate      bool
	surrogate         suite.Surrogate
	maxDepth          int
	seed              uint64
	print             []string
}

func newSuiteCommand() *cobra.Command {
	o := suiteOptions{surrogate: suite.DefaultSurrogate()}
	cmd := newCommand("suite", "Make a regression suite from a campaign or a data set, as CSV", o.run, addCampaignFlags)
	cmd.Example = "  edrbench suite --criterion bva --n 40 > suite.csv\n  edrbench run --suite suite.csv"
	flags := cmd.Flags()
	flags.SetNormalizeFunc(underscoresAsDashes)
	flags.StringVar((*string)(&o.Criterion), "criterion", string(suite.DTC), "bva tests at the faces of each class, dtc inside it")
	flags.IntVar(&o.Tests, "n", 40, "the number of tests")
	flags.Float64Var(&o.Epsilon, "epsilon", 0.5, "how far from a face a bva test may lie")
	flags.BoolVar(&o.Inverse, "inverse-alloc", false, "give the smallest classes the most tests")
	flags.Uint64Var(&o.seed, "seed", 1, "the seed of the draws")
	flags.IntVar(&o.maxDepth, "max-depth", 0, "the tree's depth (default: what the data need, and 5 for a surrogate)")
	flags.StringSliceVar(&o.print, "print", nil, "show the tree or the classes on standard error")
	flags.StringVar(&o.dataset, "dataset", "", "fit the tree to this CSV `file`, and not to a campaign")
	flags.StringVar(&o.features, "features", "", "a JSON `file` with the data set's features and their ranges")
	flags.StringVar(&o.source.Target, "target", "", "the data set's `column` to predict (default: verdict, or the last)")
	flags.BoolVar(&o.source.Classification, "classification", false, "take a numeric target for labels")
	flags.BoolVar(&o.useSurrogate, "surrogate", false, "fit a Hoeffding tree to what the campaign's strategy predicts")
	flags.Float64Var(&o.surrogate.PerformanceThreshold, "performance-threshold", o.surrogate.PerformanceThreshold, "the F1 that a surrogate must reach")
	flags.IntVar(&o.surrogate.Predictions, "n-predictions", o.surrogate.Predictions, "right predictions in a row before a surrogate is done")
	flags.IntVar(&o.surrogate.SampleLimit, "sample-limit", o.surrogate.SampleLimit, "the most samples for a surrogate")
	cmd.MarkFlagsMutuallyExclusive("dataset", "surrogate")
	complete(cmd, "criterion", string(suite.BVA), string(suite.DTC))
	complete(cmd, "print", "tree", "classes")
	return cmd
}

func (o *suiteOptions) run(cmd *cobra.Command, _ []string) error {
	for _, name := range o.print {
		if err := input.OneOf("view", name, "tree", "classes"); err != nil {
			return err
		}
	}
	if err := cmp.Or(o.Validate(), o.surrogate.Validate(), input.InRange("--max-depth", cmp.Or(o.maxDepth, 1), 1, app.DeepestTree),
		input.Require(o.dataset != "" || o.features == "" && o.source.Target == "", "--features and --target describe a --dataset")); err != nil {
		return err
	}
	generator := rand.New(rand.NewPCG(o.seed, 0))
	tree, err := o.fit(cmd, generator)
	if err != nil {
		return err
	}
	tests, err := tree.Generate(o.Options, generator)
	if err != nil {
		return err
	}
	if slices.Contains(o.print, "tree") {
		tree.Write(cmd.ErrOrStderr())
	}
	if slices.Contains(o.print, "classes") {
		tree.WriteClasses(cmd.ErrOrStderr(), tests)
	}
	return tree.WriteCSV(cmd.OutOrStdout(), tests)
}

func (o *suiteOptions) fit(cmd *cobra.Command, generator *rand.Rand) (tree *suite.Tree, err error) {
	if o.dataset != "" {
		settings, err := loadConfig(cmd)
		if err != nil {
			return nil, err
		}
		return settings.FitDataset(o.dataset, o.features, o.source, o.maxDepth)
	}
	var surrogate *suite.Surrogate
	if o.useSurrogate {
		surrogate = &o.surrogate
	}
	err = readCampaign(cmd, (*store.Store).Latest, func(st *store.Store, chosen store.Campaign) (err error) {
		var note string
		tree, note, err = app.FitCampaign(st, chosen, surrogate, o.maxDepth, generator)
		fmt.Fprint(cmd.ErrOrStderr(), note)
		return err
	})
	return tree, err
}
