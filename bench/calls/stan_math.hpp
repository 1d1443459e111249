// Serves calls of Stan's library, one to a line of standard input.
//
// A request is the kernel's number, then each argument's sizes and elements, with the last index
// fastest. An answer is "error" and a message; or "value" and four lists, each after its length:
// the result's dims, its elements, the log Jacobian, and the gradient of the weighted sum
//     log Jacobian + sum over i of element[i] / sqrt(i + 1),
// which leaves out the elements that are not finite.
#include <sys/time.h>

#include <stan/model/model_header.hpp>

namespace serve {

using stan::math::var;

inline std::istringstream request;
inline std::vector<var> inputs;
inline var log_jacobian;
inline stan::math::accumulator<var> unused_target;
inline stan::rng_t rng = stan::services::util::create_rng(1, 1);

inline double next() {
    std::string word;
    request >> word;
    return std::strtod(word.c_str(), nullptr);
}

inline void read_into(int &x, const int *) {
    x = static_cast<int>(next());
}
inline void read_into(double &x, const int *) {
    x = next();
}
inline void read_into(var &x, const int *) {
    inputs.push_back(x = next());
}

template <typename T, int R, int C> void read_into(Eigen::Matrix<T, R, C> &x, const int *sizes) {
    x.resize(R == 1 ? 1 : sizes[0], C == 1 ? 1 : sizes[R == 1 ? 0 : 1]);
    for (int i = 0; i < x.rows(); i++)
        for (int j = 0; j < x.cols(); j++)
            read_into(x(i, j), sizes);
}

template <typename T> void read_into(std::vector<T> &x, const int *sizes) {
    x.resize(sizes[0]);
    for (T &element : x)
        read_into(element, sizes + 1);
}

template <typename T> T argument(int rank) {
    std::vector<int> sizes(rank);
    for (int &size : sizes)
        size = static_cast<int>(next());
    T x;
    read_into(x, sizes.data());
    return x;
}

inline void append_to(var x, std::vector<var> &out) {
    out.push_back(x);
}

template <typename T, int R, int C>
void append_to(const Eigen::Matrix<T, R, C> &x, std::vector<var> &out) {
    for (int i = 0; i < x.rows(); i++)
        for (int j = 0; j < x.cols(); j++)
            out.push_back(x(i, j));
}

template <typename T> void append_to(const std::vector<T> &x, std::vector<var> &out) {
    for (const T &element : x)
        append_to(element, out);
}

inline void write(const std::vector<int> &dims, const std::vector<var> &elements) {
    var total = log_jacobian;
    for (size_t i = 0; i < elements.size(); i++)
        if (std::isfinite(elements[i].val()))
            total += elements[i] / std::sqrt(i + 1.0);
    total.grad();
    std::printf("value %zu", dims.size());
    for (int size : dims)
        std::printf(" %d", size);
    std::printf(" %zu", elements.size());
    for (const var &element : elements)
        std::printf(" %.17g", element.val());
    std::printf(" 1 %.17g %zu", log_jacobian.val(), inputs.size());
    for (const var &input : inputs)
        std::printf(" %.17g", input.adj());
}

template <typename T> void answer(const T &result) {
    std::vector<var> elements;
    append_to(result, elements);
    write(stan::math::dims(result), elements);
}

// A call that takes over a second of processor time ends the program, as one that crashes does.
inline void run(void (*const kernels[])()) {
    for (std::string line; std::getline(std::cin, line);) {
        const itimerval limit = {{0, 0}, {1, 0}};
        setitimer(ITIMER_VIRTUAL, &limit, nullptr);
        request = std::istringstream(line);
        inputs.clear();
        stan::math::recover_memory();
        log_jacobian = 0;
        try {
            kernels[static_cast<int>(next())]();
        } catch (const std::exception &error) {
            std::string message = error.what();
            std::replace(message.begin(), message.end(), '\n', ' ');
            std::printf("error %s", message.substr(0, message.find(" (in '")).c_str());
        }
        std::printf("\n");
        std::fflush(stdout);
    }
}

} // namespace serve
