// CmdStan's program, with one more command:
//     MODEL time-gradient DATA.json < POINTS
// prints the seconds that a gradient takes, at unconstrained points given as plain numbers.
#include <cmdstan/command.hpp>
#include <stan/model/gradient.hpp>

#include "stopwatch.h"

namespace {

struct timing {
    const stan::model::model_base &model;
    std::vector<Eigen::VectorXd> points;
    Eigen::VectorXd gradient;
};

// The call that Stan's HMC makes at each leapfrog step, less the stream that it opens for messages.
void evaluate_all(void *context) {
    auto &work = *static_cast<timing *>(context);
    double log_density;
    for (const auto &point : work.points)
        stan::model::gradient(work.model, point, log_density, work.gradient);
}

void time_gradient(const char *data_path) {
    std::ifstream file(data_path);
    stan::json::json_data data(file);
    timing work{new_model(data, 1, &std::cerr), {}, {}};
    std::vector<double> numbers{std::istream_iterator<double>(std::cin), {}};
    size_t dim = work.model.num_params_r();
    for (size_t at = 0; at + dim <= numbers.size(); at += dim)
        work.points.push_back(Eigen::Map<Eigen::VectorXd>(&numbers[at], dim));
    if (work.points.empty())
        throw std::invalid_argument("no point was given");
    std::cout << seconds_per_call(evaluate_all, &work) / work.points.size() << '\n';
}

} // namespace

int main(int argc, const char *argv[]) {
    try {
        if (argc != 3 || std::string(argv[1]) != "time-gradient")
            return cmdstan::command(argc, argv) != 0;
        time_gradient(argv[2]);
        return 0;
    } catch (const std::exception &fault) {
        std::cerr << fault.what() << '\n';
        return 1;
    }
}
