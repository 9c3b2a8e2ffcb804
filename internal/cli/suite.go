package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"edrbench/internal/app"
	"edrbench/internal/campaign"
	"edrbench/internal/input/suggest"
	"edrbench/internal/input/table"
	"edrbench/internal/input/userfile"
	"edrbench/internal/store"
	"edrbench/internal/suite"
)

// The depths of a tree unless --max-depth is given: as deep as the data need, and the surrogate's published default.
const deepestTree, surrogateDepth = 64, 5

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
	cmd := &cobra.Command{
		Use:     "suite",
		Short:   "Make a regression suite from a campaign or a data set, as CSV",
		Example: "  edrbench suite --criterion bva --n 40 > suite.csv\n  edrbench run --suite suite.csv",
		Args:    cobra.NoArgs,
		RunE:    o.run,
	}
	addDataFlag(cmd)
	addCampaignFlag(cmd)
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
	if err := cmp.Or(o.Validate(), o.surrogate.Validate(), o.validate()); err != nil {
		return err
	}
	var (
		tree      *suite.Tree
		generator = rand.New(rand.NewPCG(o.seed, 0))
		err       error
	)
	if o.dataset != "" {
		tree, err = o.fitDataset(cmd)
	} else {
		err = readStore(cmd, func(st *store.Store) (err error) {
			tree, err = o.fitCampaign(cmd, st, generator)
			return err
		})
	}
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

func (o *suiteOptions) validate() error {
	for _, name := range o.print {
		if views := []string{"tree", "classes"}; !slices.Contains(views, name) {
			return suggest.Unknown("view", name, views)
		}
	}
	if o.maxDepth < 0 || o.maxDepth > deepestTree {
		return fmt.Errorf("--max-depth must be from 1 to %d", deepestTree)
	}
	if o.dataset == "" && (o.features != "" || o.source.Target != "") {
		return errors.New("--features and --target describe a --dataset")
	}
	return nil
}

func (o *suiteOptions) fitDataset(cmd *cobra.Command) (*suite.Tree, error) {
	settings, err := loadConfig(cmd)
	if err != nil {
		return nil, err
	}
	if o.source.Domain = settings.Search.Domain(); o.features != "" {
		if o.source.Features, err = app.ReadFeatures(o.features); err != nil {
			return nil, err
		}
	}
	content, err := userfile.Read(o.dataset, table.MaxFileSize)
	if err != nil {
		return nil, err
	}
	data, err := userfile.Parse(content, settings.Encoding, func(text []byte) (*suite.Dataset, error) { return suite.ReadCSV(text, o.source) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.dataset, err)
	}
	return suite.Fit(data, cmp.Or(o.maxDepth, deepestTree)), nil
}

func (o *suiteOptions) fitCampaign(cmd *cobra.Command, st *store.Store, generator *rand.Rand) (*suite.Tree, error) {
	chosen, err := chosenCampaign(cmd, st)
	if err != nil {
		return nil, err
	}
	archive, err := st.Archive(chosen.ID)
	if err != nil {
		return nil, err
	}
	if len(archive) == 0 || chosen.Search.Episode.Steps > 0 {
		return nil, fmt.Errorf("campaign %d has no trials, or is a stress test, whose episodes form no classes", chosen.ID)
	}
	data := suite.Timed(chosen.Search.Domain())
	for _, outcome := range archive {
		data.Add(outcome.Outcome)
	}
	if !o.useSurrogate {
		return suite.Fit(data, cmp.Or(o.maxDepth, deepestTree)), nil
	}
	strategy, err := campaign.Restore(st, chosen.ID)
	if err != nil {
		return nil, err
	}
	tree, f1, samples := o.surrogate.Fit(data, chosen.Search.Domain(), strategy.Predict, cmp.Or(o.maxDepth, surrogateDepth), generator)
	fmt.Fprintf(cmd.ErrOrStderr(), "The surrogate has an F1 of %.2f after %d samples, against a threshold of %g.\n", f1, samples, o.surrogate.PerformanceThreshold)
	return tree, nil
}

// underscoresAsDashes lets a flag be spelled as the method's parameter is, such as --inverse_alloc.
func underscoresAsDashes(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
}
