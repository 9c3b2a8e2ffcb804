// The values that types_test.go expects of C++.
namespace edr {
enum class Phase : unsigned char { idle, writing = 200 };
struct Tag {};
struct Counted { int count; };
class Store : public Tag, public Counted {
public:
    Phase phase;
    int &limit;
    static short instances;
};
int limit = 3;
short Store::instances = 2;
Store store = {{}, {7}, Phase::writing, limit};
}
extern "C" void _start() {}
