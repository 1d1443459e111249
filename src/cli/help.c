#include "cli.h"

#define DATA_HELP                                                                                  \
    "Data are Stan JSON, CSV or TSV files, or NAME=FILE.npy for one array. Columns\n"              \
    "fill the variables of their names, text is coded 1..J, and sizes are inferred.\n"             \
    "\n"                                                                                           \
    "Data:\n"                                                                                      \
    "  --set NAME=VALUE       a number or a JSON array, in place of any in the files\n"            \
    "  --columns NAME=A,B     fill a matrix from columns, or a vector from one; 1 is\n"            \
    "                         a column of ones, and x* all that start with x\n"                    \
    "  --factor COLUMN        code a column 1..J even if it holds numbers;\n"                      \
    "                         COLUMN=low,high gives the levels in their order\n"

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
    "  --sampler NAME         auto, metropolis, componentwise, mh, ula, mala, mmala,\n"
    "                         smmala, hmc, mams, nuts, de or blend\n"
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
    "  --temper               parallel tempering: for several modes, and the evidence\n"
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
