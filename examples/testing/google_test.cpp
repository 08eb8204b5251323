// With WIDTH=2048 in the environment, the second test meets the library's bug.
#include <cudatrace.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "blur.h"

// Puts every test in a scope, and fails one in which a CUDA call has failed.
class Scopes : public testing::EmptyTestEventListener
{
    void OnTestStart(const testing::TestInfo &test) override
    {
        cudatrace_begin((std::string(test.test_suite_name()) + "." + test.name()).c_str());
    }

    void OnTestEnd(const testing::TestInfo &) override
    {
        cudatrace_settle();
        EXPECT_EQ(cudatrace_failed_calls(), 0U);
        cudatrace_end();
    }
};

TEST(Blur, NarrowRow) // NOLINT(cert-err58-cpp)
{
    cudatrace::scope scope("64 pixels");
    blur(64);
}

TEST(Blur, WideRow) // NOLINT(cert-err58-cpp)
{
    const char *width = std::getenv("WIDTH");
    cudatrace_note(width ? "the width is from the environment" : "the width is the default");
    blur(width ? std::strtoul(width, nullptr, 10) : 1024);
}

int main(int count, char **arguments)
{
    testing::InitGoogleTest(&count, arguments);
    testing::UnitTest::GetInstance()->listeners().Append(new Scopes);
    return RUN_ALL_TESTS();
}
