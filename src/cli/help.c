/* The help texts, from which scripts/man_page.py makes the man page. */
#include <string.h>

#include "cli.h"

#define EXIT_STATUSES                                                                              \
    "Exit status: 0 done, 1 a fault in the model, the data or a file, 2 wrong usage,\n"            \
    "3 the draws should not be trusted yet, 130 interrupted.\n"

enum { HELP_WIDTH = 80 };

#define DATA_HELP                                                                                  \
    "Data are Stan JSON, CSV or TSV files, or NAME=FILE.npy for one array. Columns\n"              \
    "fill the variables of their names, text is coded 1..J, and sizes are inferred.\n"             \
    "\n"                                                                                           \
    "Data:\n"                                                                                      \
    "  --set NAME=VALUE       a number or a JSON array, in place of any in the files\n"            \
    "  --columns NAME=A,B     fill a matrix from columns, or a vector from one; 1 is\n"            \
    "                         a column of ones, and x* all that start with x\n"                    \
    "  --factor COLUMN        code a column 1..J even if it holds numbers;\n"                      \
    "                         COLUMN=low,high gives the levels in their order\n"                   \
    "  --labels COLUMN        label the rows by this column, and save it with the run\n"           \
    "  --every-row            read a row even if it looks like the others' total\n"

#define FORMULA_HELP                                                                               \
    "Formulas, whose free names are the variables:\n"                                              \
    "  --density FORMULA      a density, up to a constant factor\n"                                \
    "  --log-density FORMULA  or its log\n"                                                        \
    "  --bound NAME=LOW:HIGH  a variable's range, such as x=0:inf; may be repeated\n"

const char general_help[] =
    "metrolane: Markov chain Monte Carlo with chains in lock step across SIMD lanes\n"
    "\n"
    "Usage: metrolane COMMAND [ARGUMENTS]\n"
    "  sample    draw from a Stan model, a formula or a target written in C\n"
    "  resume    go on with a run that was stopped, or extend one\n"
    "  check     list every fault in a Stan model and its data, without sampling\n"
    "  summary   estimates and diagnostics for a run folder or CSV files of draws\n"
    "  report    one HTML page with a run's verdict, table and plots\n"
    "  export    a run's draws as CSV, for other tools\n"
    "  logp      a model's log density and gradient at given points\n"
    "\n"
    "Examples:\n"
    "  metrolane sample model.stan data.json\n"
    "  metrolane sample model.stan survey.csv --columns X=1,age,income\n"
    "  metrolane sample --density 'exp(-x^2/2) * (2 + sin(5*x))'\n"
    "  metrolane report model-run\n"
    "\n"
    "'metrolane COMMAND --help' lists the options, and --version gives the "
    "version.\n" EXIT_STATUSES;

const char sample_help[] =
    "Usage: metrolane sample MODEL.stan [DATA ...] [OPTIONS]\n"
    "       metrolane sample MODEL.c [DATA ...] [OPTIONS]\n"
    "       metrolane sample --density FORMULA [OPTIONS]\n"
    "       metrolane sample --log-density FORMULA [OPTIONS]\n"
    "\n"
    "Warms up, samples until the draws can be trusted, saves them and sums them up.\n"
    "\n" DATA_HELP "\n" FORMULA_HELP "\n"
    "How long:\n"
    "  --ess N                the bulk and tail ESS that each parameter needs (1000)\n"
    "  --draws N              or keep this many draws for each chain\n"
    "  --warmup N             iterations of warm-up (until the chains have settled)\n"
    "  --thin N               iterations for each draw (automatic; 1 with --draws)\n"
    "  --chains N             how many (8, and more for a large --ess)\n"
    "  --max-time SECONDS     stop then, and keep what there is\n"
    "\n"
    "The algorithm:\n"
    "  --sampler NAME         one of the samplers that --help lists last (auto)\n"
    "  --step X               fix the step: delta (Metropolis), tau (Langevin) or\n"
    "                         epsilon (the rest); implies --precondition none\n"
    "  --accept X             the acceptance rate that tuning aims for\n"
    "  --leapfrog N           steps in a trajectory (hmc, mams), or the most (nuts)\n"
    "  --proposal SHAPE       normal or uniform, for metropolis and componentwise\n"
    "  --precondition FORM    auto, none, diag, lowrank, dense, or a matrix in JSON\n"
    "  --init START           random, mode, or a Stan JSON file of parameter values\n"
    "  --move SAMPLER[,K=V]   one kernel of a cycle; repeat it. K is step, accept,\n"
    "                         leapfrog, proposal, weight, or index (of mh's proposal)\n"
    "  --mixture              pick one of the moves at random, not each in turn\n"
    "  --temper               parallel tempering: for many modes, and the evidence\n"
    "  --as-written           keep the model's own coordinates; rescale no effects\n"
    "  --one-mode             stay in the mode where the chains settle; seek no other\n"
    "\n"
    "Running and output:\n"
    "  --seed N               the same seed gives the same draws on one machine\n"
    "  --threads N            the most to use; no draw depends on it\n"
    "  -o, --output FOLDER    a new or empty folder for the run (MODEL-run)\n"
    "  --keep NAME,...        save only these; all parameters are still judged\n"
    "  --all                  show every element of long arrays\n"
    "  -q, --quiet            no progress bar or table\n"
    "\n"
    "Examples:\n"
    "  metrolane sample model.stan data.json --ess 4000 --seed 1 -o fit\n"
    "  metrolane sample model.stan houses.csv counties.csv --set K=3\n"
    "  metrolane sample model.stan X=x.npy y=y.npy\n"
    "  metrolane sample --density 'x^2 * exp(-x)' --bound x=0:inf\n"
    "  metrolane sample --log-density '-x^2/2' --sampler metropolis --step 1.5\n"
    "\n" EXIT_STATUSES;

const char check_help[] =
    "Usage: metrolane check MODEL.stan [DATA ...] [OPTIONS]\n"
    "\n"
    "Lists every error and unsupported feature of a Stan program, and every fault in\n"
    "its data, without sampling. The exit status is 0 if there is none, and else 1.\n"
    "\n" DATA_HELP "\n"
    "Example:\n"
    "  metrolane check model.stan data.json\n";

const char logp_help[] =
    "Usage: metrolane logp MODEL [DATA ...] --at POINTS.json [OPTIONS]\n"
    "       metrolane logp --log-density FORMULA --at POINTS.json [OPTIONS]\n"
    "\n"
    "Reads {\"points\": [{\"unconstrained\": [...]}]} and prints it with \"log_density\",\n"
    "Jacobian included, and \"gradient\" in each point. A rejected point gets\n"
    "\"-Infinity\" or \"NaN\", and null.\n"
    "\n"
    "  --at POINTS.json       the points\n"
    "  --seed N               for transformed data (0)\n"
    "\n" DATA_HELP "\n" FORMULA_HELP "\n"
    "Example:\n"
    "  metrolane logp model.stan data.json --at points.json\n";

const char summary_help[] =
    "Usage: metrolane summary FOLDER [OPTIONS]\n"
    "       metrolane summary FILE.csv ... [OPTIONS]\n"
    "\n"
    "Prints each variable's mean with its Monte Carlo error, sd, quantiles, bulk and\n"
    "tail ESS, R-hat and correlation time, and says whether the draws can be trusted.\n"
    "A CSV file has a column for each variable. It holds one chain, as CmdStan's\n"
    "files do, or several with a column named 'chain'.\n"
    "\n"
    "  --all    show every element of long arrays\n"
    "  --json   print everything as JSON\n"
    "\n"
    "Examples:\n"
    "  metrolane summary model-run\n"
    "  metrolane summary output_1.csv output_2.csv --json\n"
    "\n" EXIT_STATUSES;

const char resume_help[] =
    "Usage: metrolane resume FOLDER [OPTIONS]\n"
    "\n"
    "Goes on with a run that was interrupted, killed or stopped by a full disk, to\n"
    "the same draws as if it had never stopped. With a larger goal it extends a\n"
    "finished run. It needs only the folder, and builds and runs the model in it.\n"
    "\n"
    "  --ess N              a new goal for each parameter's bulk and tail ESS\n"
    "  --draws N            or this many draws for each chain, saved ones included\n"
    "  --max-time SECONDS   stop then, and keep what there is\n"
    "  --threads N          the most to use; no draw depends on it\n"
    "  --all                show every element of long arrays\n"
    "  -q, --quiet          no progress bar or table\n"
    "\n"
    "Examples:\n"
    "  metrolane resume model-run\n"
    "  metrolane resume model-run --ess 8000\n"
    "\n" EXIT_STATUSES;

const char export_help[] =
    "Usage: metrolane export FOLDER [--format stan-csv|csv] -o PATH\n"
    "\n"
    "Writes a run's draws, in full, for other tools. It overwrites nothing.\n"
    "\n"
    "  --format stan-csv   a file for each chain, as cmdstanpy and stansummary read\n"
    "                      them: PATH/chain_1.csv, or for out.csv, out_1.csv\n"
    "  --format csv        one file, with .chain, .iteration and .draw first\n"
    "                      (the default if PATH ends in .csv, or is -)\n"
    "  -o, --output PATH   where to write; - is standard output\n"
    "  -q, --quiet         do not say what was written\n"
    "\n"
    "Examples:\n"
    "  metrolane export model-run -o draws.csv\n"
    "  metrolane export model-run --format stan-csv -o chains\n";

const char report_help[] =
    "Usage: metrolane report FOLDER [-o FILE.html]\n"
    "\n"
    "Writes one HTML page that needs no network: the verdict, the summary, plots of\n"
    "each variable, of pairs and of the warm-up, and the model.\n"
    "\n"
    "  -o, --output FILE   where to write (FOLDER/report.html); - is standard output\n"
    "  -q, --quiet         do not say what was written\n"
    "\n"
    "Example:\n"
    "  metrolane report model-run\n";

void print_samplers(void) {
    int column = printf("\nSamplers:") - 1;
    const char *name;
    for (metro_sampler sampler = 0; (name = metro_sampler_name(sampler)); sampler++) {
        if (column + 1 + (int)strlen(name) > HELP_WIDTH)
            column = printf("\n%9s", "") - 1;
        column += printf(" %s", name);
    }
    printf("\n");
}
