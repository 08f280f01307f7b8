#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace shapes {
enum class Kind { Dot, Box = 4 };
struct Point {
    int x = 1, y = 2;
    Point operator+(const Point &o) const { return {x + o.x, y + o.y}; }
};
class Counter {
    int n;
public:
    Counter(int start) : n(start) {}
    int next(int step = 2);
};
int Counter::next(int step) { return n += step; }
}
using namespace shapes;

template <int N, class T> T times(T x) { return N * x; }
void bump(int &n) { n++; }
const char *name(int) { return "int"; }
const char *name(double) { return "double"; }
std::pair<int, int> ends(const std::vector<int> &v) { return {v.front(), v.back()}; }

int main() {
    const int size = 3;
    std::array<int, size> a = {4, 5, 6};
    std::vector<int> v = {1, 2}, w = v;
    for (int &x : a) { bump(x); v.push_back(x); }
    w[0] = 9;
    auto [first, last] = ends(v);
    Point p, q = p + Point{10, 20};
    Counter c(5);
    c.next();
    std::function<int(int)> f[2];
    int total = 0;
    for (int i = 0; i < 2; i++) f[i] = [i, &total](int x) { total += x; return x * (i + 1); };
    int sum = f[0](3) + f[1](4);
    std::string text = "n=" + std::to_string(sum) + ",";
    text += name(1.5f);
    std::mt19937 source(7);
    printf("%d %d %d %d %d %d %s\n", first, last, q.y, c.next(10), total, int(Kind::Box), text.c_str());
    printf("%u %g %d\n", (unsigned)source(), times<3>(1.5), std::max(w[0], static_cast<int>(2.5)));
    for (auto n : {8, 9}) printf("%d\n", n >> 1);
}
