// C++ on stock Boehm: the classes are told apart only by their tables of virtual functions.
#include <gc/gc_cpp.h>

namespace drawing
{

struct Shape : gc {
    Shape *next = nullptr;
    virtual double area() const = 0;
};

struct Circle : Shape {
    double radius = 1;
    double area() const override
    {
        return 3 * radius * radius;
    }
};

struct Square : Shape {
    double side = 1;
    double area() const override
    {
        return side * side;
    }
};

} // namespace drawing

drawing::Shape *canvas;

int main()
{
    GC_INIT();
    for (int i = 0; i < 3000; i++) {
        drawing::Shape *shape =
            i % 3 ? static_cast<drawing::Shape *>(new drawing::Circle) : new drawing::Square;
        shape->next = canvas;
        canvas = shape;
    }
    return canvas->area() > 0 ? 0 : 1;
}
