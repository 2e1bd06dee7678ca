/* A C program that runs a champion: it balances a pole for one episode.
 *
 *     evodrome train cartpole --out run
 *     evodrome export run --out champion.h
 *     gcc -std=c99 -I. examples/balance_a_pole.c -o balance_a_pole -lm
 *     ./balance_a_pole
 */

#include <math.h>
#include <stdio.h>

#include "champion.h"

enum { X, SPEED, ANGLE, SPIN }; /* the inputs, in the order that champion.h lists them */
enum { LEFT, RIGHT };           /* the actions */
enum { STEPS = 500 };

/* The program's own physics: a 1 kg cart and a 0.1 kg, 1 m pole, pushed with 10 N for 20 ms. */
static void push(double *cart, int action) {
    const double mass = 1.1, pole_mass = 0.1, half_length = 0.5, tick = 0.02;
    double sine = sin(cart[ANGLE]), cosine = cos(cart[ANGLE]);
    double force = action == RIGHT ? 10.0 : -10.0;
    double drive = (force + pole_mass * half_length * cart[SPIN] * cart[SPIN] * sine) / mass;
    double turn = (9.8 * sine - cosine * drive) /
                  (half_length * (4.0 / 3.0 - pole_mass * cosine * cosine / mass));
    cart[X] += tick * cart[SPEED];
    cart[SPEED] += tick * (drive - pole_mass * half_length * turn * cosine / mass);
    cart[ANGLE] += tick * cart[SPIN];
    cart[SPIN] += tick * turn;
}

int main(void) {
    double cart[CHAMPION_INPUTS] = {0.02, 0.0, -0.04, 0.03};
    champion_policy policy;
    int steps = 0;

    champion_reset(&policy);
    while (steps < STEPS && fabs(cart[X]) <= 2.4 && fabs(cart[ANGLE]) <= 0.2094) {
        push(cart, champion_act(&policy, cart));
        steps++;
    }
    printf("The pole stayed up for %d of %d steps.\n", steps, STEPS);
    return steps < STEPS;
}
