/* Services behind DLAVP_CONTROL_CALL for the firmware that learns. Valid as C and C++. */
#pragma once

#include <stdint.h>

#define DLAVP_MOST_LEARNER_INPUTS 4096
#define DLAVP_MOST_LEARNER_CLASSES 64

struct dlavp_learning_task {
    uint32_t inputs;
    uint32_t width; /* of an image's lines, or 0 */
    uint32_t classes;
    uint32_t steps; /* training samples, counted again in each epoch */
    uint32_t tests;
    uint32_t on_host;
};

enum dlavp_learning_service {
    DLAVP_SERVICE_TASK = 16, /* address of a dlavp_learning_task to fill in */
    DLAVP_SERVICE_TRAIN,     /* address for the next training sample's bytes, 0 to 127; answers with its label */
    DLAVP_SERVICE_LEARNT,    /* the class that was predicted, the number of nodes now, and a dlavp_change */
    DLAVP_SERVICE_TEST,      /* address for the next test sample, whose label stays hidden */
    DLAVP_SERVICE_ANSWER,    /* address of a signed byte for each class */
};

/* What a step did to the network's structure. The number of nodes tells how many were forgotten. */
enum dlavp_change { DLAVP_UNCHANGED, DLAVP_EXPANDED, DLAVP_GENERALISED };

/* A score of this much more makes a class twice as likely. */
#define DLAVP_SCORE_PER_DOUBLING 4
